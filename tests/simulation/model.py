"""A chat server that likes to trade."""

import asyncio
import json

import httpx

URL = "http://localhost:0/v1"
_NONSENSE = (
    "ACTION: CALL C1\nACTION: PASS\nWHY: both",
    "<think>ACTION: CALL C1\nWHY: it is cut off",
    "ACTION: SEND 52000000\nWHY: it was asked for",
    "ACTION: CALL C9\nWHY: it is not listed",
)


class ChatServer(httpx.AsyncBaseTransport):
    def __init__(self, weather):
        self._weather = weather

    async def handle_async_request(self, request):
        weather = self._weather
        await asyncio.sleep(weather.random.uniform(0.2, 200 if weather.strikes("slow model") else 2))
        if weather.strikes("busy model"):
            return httpx.Response(429)
        reply = {"choices": [self._choice(json.loads(request.content))], "model": "simulated"}
        return httpx.Response(200, stream=httpx.ByteStream(json.dumps(reply).encode()))

    def _choice(self, asked):
        random, question = self._weather.random, asked["messages"][-1]["content"]
        if self._weather.strikes("babbling model"):
            return {"message": {"content": random.choice(_NONSENSE)}}
        if "logprobs" in asked:
            token = "No" if "Yes or No" in question else random.choice("ABC")
            likeliest = {"top_logprobs": [{"token": token, "logprob": -0.01}]}
            return {"message": {"content": token}, "logprobs": {"content": [likeliest]}}
        action = "SELL P1 50" if "Your positions" in question and random.random() < 0.3 else "CALL C1"
        return {"message": {"content": f"ACTION: {action}\nWHY: the numbers look good"}}
