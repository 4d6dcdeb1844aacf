"""The event stream, beside plain sse-starlette with a queue for each client.

Ours is a whole keeper on a local chain, and commits each event to disk before it goes out. The peer is alone
in its process and stores nothing. Subscribers are real sockets in a process of their own.
"""

import asyncio
import multiprocessing
import re
import socket
import statistics
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import lru_cache
from itertools import pairwise
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

import msgspec
import uvicorn
import uvloop
from sse_starlette import EventSourceResponse
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.routing import Route

from tailkeeper.chain import ChainSettings
from tailkeeper.keeper import Keeper
from tailkeeper.market.settings import MarketSettings
from tailkeeper.store import events
from tailkeeper_api.app import create_app
from tailkeeper_api.server import serving
from tailkeeper_api.settings import SiteSettings
from tailkeeper_cli.demo import stage
from tailkeeper_cli.demo.chain import address_of, local_chain
from tailkeeper_cli.wiring import Setup, running_keeper
from tailkeeper_sdk.bundled import COMPANION
from tailkeeper_sdk.clock import ScaledClock
from tailkeeper_sdk.decisions.record import Decision
from tailkeeper_sdk.sysvars import chain_time

SPEED = 4  # so that a 10 s cadence gives enough decisions to judge
BURST = 50
STEADY_RATE, STEADY_S = 10, 15
PADDING = "x" * 200
_STAMP = re.compile(rb'"n":(\d+),"due":([\d.]+)')


class Server(NamedTuple):
    port: int
    publish: Callable[[object], Awaitable[None]]
    keeper: Keeper | None = None


class Heard(NamedTuple):
    delivered: int
    """Counting only what came in order."""
    last_at: float
    p99_s: float


@asynccontextmanager
async def ours() -> AsyncIterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        async with local_chain("--port", 0, "--speed", SPEED) as chain:
            url = f"http://{await address_of(chain)}"
            node = ChainSettings.load(rpc_url=url, rpc_ws_url=None, rpc_rate=0, rpc_poll_s=0.05)
            market = MarketSettings.load(market_feed_url=f"ws{url[4:]}/feed", ipfs_gateways=())
            setup = Setup(Path(folder), COMPANION.id, stage.AGENT_KEY, stage.FEE_PAYER, node, market)
            async with (
                node.connect() as rpc,
                running_keeper(setup, rpc, ScaledClock(await chain_time(rpc), SPEED)) as keeper,
                serving(create_app(keeper, SiteSettings.load(port=0), source="simulated")) as site,
            ):
                await stage.set_stage(keeper)
                yield Server(
                    int(site.rpartition(":")[2]),
                    lambda data: keeper.database.write(events.publish, "trade", None, 0, data),
                    keeper,
                )


@asynccontextmanager
async def peer() -> AsyncIterator[Server]:
    queues: set[asyncio.Queue[dict[str, str]]] = set()

    async def subscribe(_: Request) -> EventSourceResponse:
        async def follow() -> AsyncIterator[dict[str, str]]:
            queue: asyncio.Queue[dict[str, str]] = asyncio.Queue()
            queues.add(queue)
            try:
                yield {"comment": "open"}
                while True:
                    yield await queue.get()
            finally:
                queues.remove(queue)

        return EventSourceResponse(follow(), sep="\n")

    async def publish(data: object) -> None:
        event = {"event": "trade", "data": msgspec.json.encode(data).decode()}
        for queue in queues:
            queue.put_nowait(event)

    app = Starlette(routes=[Route("/events", subscribe)])
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", lifespan="off"))
    with socket.create_server(("127.0.0.1", 0), backlog=4096) as listener:
        task = asyncio.create_task(server.serve([listener]))
        yield Server(listener.getsockname()[1], publish)
        server.should_exit = True
        await task


@lru_cache(maxsize=4096)
def stamps(frames: bytes) -> list[tuple[int, float]]:
    return [(int(number), float(due)) for number, due in _STAMP.findall(frames)]


class Subscriber(asyncio.Protocol):
    def __init__(self, delays: list[float]) -> None:
        self.ready = asyncio.Event()
        self.count = 0
        self.last_at = 0.0
        self._delays = delays
        self._rest = b""

    def data_received(self, data: bytes) -> None:
        frames, whole, self._rest = (self._rest + data).rpartition(b"\n\n")
        if whole:
            self.ready.set()
        now = time.monotonic()
        for number, due in stamps(frames):
            if number == self.count:
                self.count, self.last_at = number + 1, now
                self._delays.append(now - due)


async def subscribe(pipe: Connection, port: int, count: int, expected: int) -> None:
    loop = asyncio.get_running_loop()
    delays: list[float] = []

    async def connect() -> Subscriber:
        transport, subscriber = await loop.create_connection(lambda: Subscriber(delays), "127.0.0.1", port)
        transport.write(b"GET /events?types=trade HTTP/1.1\r\nhost: localhost\r\n\r\n")
        await subscriber.ready.wait()
        return subscriber

    subscribers = [
        each for _ in range(count // 100) for each in await asyncio.gather(*(connect() for _ in range(100)))
    ]
    pipe.send(None)
    deadline = time.monotonic() + 300
    while len(delays) < count * expected and time.monotonic() < deadline:  # noqa: ASYNC110
        await asyncio.sleep(0.05)
    pipe.send(
        Heard(len(delays), max(each.last_at for each in subscribers), sorted(delays)[len(delays) * 99 // 100])
    )


def run_subscribers(pipe: Connection, port: int, count: int, expected: int) -> None:
    uvloop.run(subscribe(pipe, port, count, expected))


async def measure(server: Server, subscribers: int, count: int, gap_s: float) -> tuple[float, str]:
    """Events delivered a second, and the run in words. A delay counts from when its event was due."""
    context = multiprocessing.get_context("spawn")
    pipe, theirs = context.Pipe()
    process = context.Process(target=run_subscribers, args=(theirs, server.port, subscribers, count))
    process.start()
    await asyncio.to_thread(pipe.recv)
    await asyncio.sleep(1)
    began, cpu = time.monotonic(), time.process_time()
    for number in range(count):
        due = began + number * gap_s
        await asyncio.sleep(due - time.monotonic())
        await server.publish({"n": number, "due": due, "padding": PADDING})
    heard: Heard = await asyncio.to_thread(pipe.recv)
    cpu, rate = time.process_time() - cpu, heard.delivered / (heard.last_at - began)
    await asyncio.to_thread(process.join)
    await asyncio.sleep(1)
    lost = subscribers * count - heard.delivered
    return rate, (
        f"{rate:,.0f} a second, {lost} lost, p99 {heard.p99_s * 1000:,.0f} ms,"
        f" {cpu / heard.delivered * 1e6:.1f} µs of the server's CPU each"
    )


async def cadence(keeper: Keeper, since: float) -> str:
    log = await keeper.archive.newest(str(stage.COINS[0].mint.pubkey()), limit=200)
    times = [e.record.time for e in log.items if isinstance(e.record, Decision) and e.record.time >= since]
    gaps = [later - earlier for later, earlier in pairwise(times)]
    return (
        f"{len(gaps)} gaps between decisions: median {statistics.median(gaps):.0f} s, longest {max(gaps)} s"
    )


async def steady(server: Server, keeper: Keeper) -> None:
    await asyncio.sleep(STEADY_S)
    print(f"With no subscriber, at a 10 s cadence: {await cadence(keeper, 0)}")
    since = keeper.clock.now()
    _, words = await measure(server, 5000, STEADY_RATE * STEADY_S, 1 / STEADY_RATE)
    print(f"5,000 subscribers at 10 events a second: {words}\nMeanwhile: {await cadence(keeper, since)}")


async def trial(name: str, start: Callable[[], AbstractAsyncContextManager[Server]]) -> list[float]:
    async with start() as server:
        if server.keeper:
            await steady(server, server.keeper)
        rates = []
        for subscribers in (1000, 5000):
            rate, words = await measure(server, subscribers, BURST, 0)
            print(f"{name}, {subscribers:,} at full speed: {words}")
            rates.append(rate)
        return rates


def main() -> None:
    # Ours goes first, and raises the limit on open files for both.
    mine, theirs = uvloop.run(trial("Tailkeeper", ours)), uvloop.run(trial("sse-starlette", peer))
    print(
        "Ratio at 1,000 and 5,000: {:.1f} and {:.1f} times".format(
            *(a / b for a, b in zip(mine, theirs, strict=True))
        )
    )


if __name__ == "__main__":
    main()
