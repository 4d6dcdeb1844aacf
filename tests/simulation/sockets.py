"""The RPC's websocket and the launch feed, served by the local chain's own code over queues."""

import asyncio
import json
from contextlib import asynccontextmanager

from websockets.exceptions import ConnectionClosedError

from tailkeeper_sdk.localnet.feed import Feed
from tailkeeper_sdk.localnet.rpc.pubsub import PubSub
from tests.simulation.loop import CURRENT, outside
from tests.simulation.node import cut

RPC_SOCKET, FEED = "ws://127.0.0.1:0/", "ws://127.0.0.1:0/feed"
USDC = "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v"
_PING_TIMEOUT_S = 40


class _Pipe:
    """Both ends: `send` and `recv` are the client's, and the rest the server's."""

    def __init__(self, url, weather):
        self.url, self._weather = url, weather
        self._up, self._down = asyncio.Queue(), asyncio.Queue()
        self.silent = False

    async def send(self, frame, text=True):
        self._up.put_nowait(frame)

    async def recv(self, decode):
        if (frame := await self._down.get()) is None:
            raise ConnectionClosedError(None, None)
        return frame.encode()

    async def accept(self):
        pass

    async def receive(self):
        return {"type": "websocket.receive", "text": await self._up.get()}

    async def send_text(self, frame):
        if "logsNotification" in frame and self._weather.strikes("cut logs"):
            parsed = json.loads(frame)
            value = parsed["params"]["result"]["value"]
            value["logs"] = cut(value["logs"])
            frame = json.dumps(parsed)
        if '"txType":"create"' in frame and self._weather.strikes("wrong frames"):
            launch = json.loads(frame)
            self.push(frame[:40])
            self.push(json.dumps(launch | {"mint": USDC, "name": None, "symbol": None}))
            frame = json.dumps(launch | {"bondingCurveKey": launch["traderPublicKey"]})
        self.push(frame)

    def push(self, frame):
        if not self.silent:
            self._down.put_nowait(frame)

    def close(self):
        self._down.put_nowait(None)

    def go_silent(self):
        """The feed goes on answering pings, so only its silence gives it away."""
        self.silent = True
        if self.url != FEED:
            asyncio.get_running_loop().call_later(_PING_TIMEOUT_S, self.close)


class Sockets:
    def __init__(self, chain, weather):
        self.open = []
        self._chain, self._weather = chain, weather
        self._servers = {}

    @asynccontextmanager
    async def connect(self, url, **_):
        await asyncio.sleep(0.1)
        if self._weather.strikes("outage") or self._weather.strikes("closed sockets"):
            raise ConnectionRefusedError
        # One for each keeper, because a server tells its clients in the order of their places in memory.
        if (key := (CURRENT.get().name, url)) not in self._servers:
            self._servers[key] = {RPC_SOCKET: PubSub, FEED: Feed}[url](self._chain)
        self.open.append(pipe := _Pipe(url, self._weather))
        serving = outside(self._servers[key].serve(pipe))
        try:
            yield pipe
        finally:
            self.open.remove(pipe)
            serving.cancel()

    def announce(self, mint, symbol):
        """Ahead of the chain."""
        frame = {"txType": "create", "pool": "pump", "mint": str(mint), "name": symbol, "symbol": symbol}
        for pipe in self.open:
            if pipe.url == FEED:
                pipe.push(json.dumps(frame))
