"""A model's server on a real socket. Chat replies start from those that llama-server really gave."""

import asyncio
import json
import math
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response

from tailkeeper.companions.deliberation import deliberate
from tailkeeper.models.settings import ModelSettings
from tailkeeper_sdk.clock import WallClock
from tailkeeper_sdk.decisions.record import Fact
from tests.declarations.samples import agent
from tests.wire import serving

KEY = "sk-SECRET"
RECORDED = Path(__file__).with_name("llama_server.json")
STATE = {"dip": Fact({"hourBps": 4000}, "The price is 40% under the hour's high: a deep dip.")}


def recorded(name):
    return json.loads(RECORDED.read_text())[name]


def first_token(probabilities):
    reply = recorded("option")
    top = [{"token": token, "logprob": math.log(share)} for token, share in probabilities.items()]
    reply["choices"][0]["logprobs"]["content"][0]["top_logprobs"] = top
    return reply | {"usage": {"prompt_tokens": 100, "completion_tokens": 1, "total_tokens": 101}}


def prose(text):
    reply = recorded("prose")
    reply["choices"][0]["message"]["content"] = text
    return reply


def chat_burns(request):
    question = request["messages"][1]["content"]
    if not request.get("logprobs"):
        return prose("Burned a little.")
    if "Yes or No" in question:
        return first_token({"No": 0.7, " no": 0.2, "Yes": 0.05})
    return first_token({"B": 0.8, " B": 0.1, "C": 0.04, "The": 0.03})


def systemone_burns(request):
    """In the shape of typesafe-sdk's wire models. No System One server was at hand to record."""
    options, sizes = {"hold": 0.06, "burn": 0.9, "keep": 0.04}, {"0": 0.06, "1": 0.9, "2": 0.04}
    legend = dict(zip(sizes, request["questions"]["size"]["criteria"], strict=True))
    answers = {
        "option": {"type": "choice", "choice": "burn", "confidence": 0.85, "probabilities": options},
        "size": {
            "type": "score",
            "score": 0.98,
            "confidence": 0.85,
            "legend": legend,
            "probabilities": sizes,
        },
        "gate_abandoned": {"type": "noul", "noul": 0.1},
    }
    return {"model": "jev-1.2", "usage": {"input_tokens": 300, "output_tokens": 3}, "answers": answers}


class Provider:
    """`answer(request)` gives JSON, an ASGI app such as a `Response`, or None to hang."""

    def __init__(self, kind):
        self.kind = kind
        self.answer = self.usual = chat_burns if kind == "chat" else systemone_burns
        self.requests, self.seen = [], []
        self.open = self.most_open = 0
        self.delay = 0

    async def __call__(self, scope, receive, send):
        request = Request(scope, receive)
        self.requests.append(body := await request.json())
        self.seen.append((request.url.path, request.headers.get("authorization")))
        self.open += 1
        self.most_open = max(self.most_open, self.open)
        await asyncio.sleep(self.delay)
        reply = self.answer(body)
        self.open -= 1
        if reply is None:
            await receive()
        else:
            await (reply if callable(reply) else Response(json.dumps(reply)))(scope, receive, send)

    def settings(self, **more):
        if self.kind == "chat":
            own = {"chat_url": f"{self.url}/v1/", "chat_model": "alias", "chat_key": KEY}
            own |= {"chat_input_sol": 0.01, "chat_output_sol": 0.01}
        else:
            own = {"systemone_url": self.url, "systemone_model": "alias", "systemone_key": KEY}
            own |= {"systemone_input_sol": 0.0101}
        return ModelSettings.load(**own | more)


@asynccontextmanager
async def providing(kind):
    provider = Provider(kind)
    async with serving(provider) as provider.url:
        yield provider


async def decide(models, *, coin="coin", within_s=30, declared=None):
    clock = WallClock()
    return await deliberate(models.companion, declared or agent(), STATE, clock, clock.now() + within_s, coin)
