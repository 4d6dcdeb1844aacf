"""The event stream, beside plain sse-starlette with a queue for each client.

Ours is a whole keeper on a local chain, and commits each event to disk before it goes out. The peer stores
nothing. Each has a process to itself, and the subscribers are real sockets in this one.

The rows publish as fast as each side can, and ours then puts several events in one write. At 10 events a
second it cannot, so the figures also give each side's cost for one event at a time.
"""

import asyncio
import multiprocessing
import re
import resource
import socket
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager
from functools import lru_cache, partial
from itertools import count, pairwise
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import uvicorn
import uvloop
from sse_starlette import EventSourceResponse
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.routing import Route

from benchmarks.rows import Figure, Row, percentile

TARGET = 4
BURST, QUICK_DELIVERIES = 50, 50_000
RATE, STEADY_S = 10, 15
SPEED, CADENCE_S = 4, 10  # the chain's clock is fast, so that the starter makes enough decisions to judge
PADDING = "x" * 200
_STAMP = re.compile(rb'"n":(\d+),"due":([\d.]+)')
_AT_ONCE = 250
_PATIENCE_S = 120

Work = Callable[[Connection], Coroutine[Any, Any, None]]


class Order(NamedTuple):
    numbers: range
    began: float
    gap_s: float


class Spent(NamedTuple):
    cpu_s: float
    decision_gap_s: float
    """The longest on the chain's clock; 0 for a server that decides nothing."""


class Run(NamedTuple):
    rate: float
    lost: int
    p99_ms: float
    cpu_us: float
    decision_gap_s: float


async def obey(
    pipe: Connection,
    port: int,
    publish: Callable[[object], Awaitable[None]],
    longest_gap: Callable[[float], Awaitable[float]] | None = None,
) -> None:
    """A server's side of the pipe. The message after an order says that all of it has been heard."""
    pipe.send(port)
    while order := await asyncio.to_thread(pipe.recv):
        cpu = time.process_time()
        for place, number in enumerate(order.numbers):
            due = order.began + place * order.gap_s
            await asyncio.sleep(due - time.monotonic())
            await publish({"n": number, "due": due, "padding": PADDING})
        await asyncio.to_thread(pipe.recv)
        cpu = time.process_time() - cpu
        pipe.send(Spent(cpu, await longest_gap(time.monotonic() - order.began) if longest_gap else 0))


async def ours(folder: Path, deciding: bool, pipe: Connection) -> None:
    from tailkeeper_cli.demo.chain import address_of, local_chain

    async with local_chain("--port", 0, *(["--speed", SPEED] if deciding else ["--no-market"])) as chain:
        # Imported here, so that the peer's process holds none of it.
        from tailkeeper.store import events
        from tailkeeper_api.app import create_app
        from tailkeeper_api.server import serving
        from tailkeeper_api.settings import SiteSettings
        from tailkeeper_cli.demo import stage
        from tailkeeper_cli.demo.show import demo_keeper

        async def publish(data: object) -> None:
            await keeper.database.write(events.publish, "trade", None, 0, data)

        async def longest_gap(seconds: float) -> float:
            now = keeper.clock.now()
            log = await keeper.archive.newest(str(stage.COINS[0].mint.pubkey()), limit=200)
            times = [now, *(entry.record.time for entry in log.items)]
            return max(late - early for late, early in pairwise(times) if late >= now - seconds * SPEED)

        async with (
            demo_keeper(await address_of(chain), folder, SPEED if deciding else 1) as keeper,
            serving(create_app(keeper, SiteSettings.load(port=0), source="simulated")) as url,
        ):
            if deciding:
                await stage.set_stage(keeper)
            await obey(pipe, int(url.rpartition(":")[2]), publish, longest_gap if deciding else None)


async def peer(pipe: Connection) -> None:
    queues: set[asyncio.Queue[dict[str, str]]] = set()
    ids = count(1)

    async def follow() -> AsyncIterator[dict[str, str]]:
        queue: asyncio.Queue[dict[str, str]] = asyncio.Queue()
        queues.add(queue)
        try:
            yield {"comment": "open"}
            while True:
                yield await queue.get()
        finally:
            queues.remove(queue)

    async def subscribe(_: Request) -> EventSourceResponse:
        return EventSourceResponse(follow(), sep="\n")

    async def publish(data: object) -> None:
        event = {"id": str(next(ids)), "event": "trade", "data": msgspec.json.encode(data).decode()}
        for queue in queues:
            queue.put_nowait(event)

    app = Starlette(routes=[Route("/events", subscribe)])
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", lifespan="off"))
    with socket.create_server(("127.0.0.1", 0), backlog=4096) as listener:
        await asyncio.gather(server.serve([listener]), obey(pipe, listener.getsockname()[1], publish))


def run_server(work: Work, pipe: Connection) -> None:
    uvloop.run(work(pipe))


@lru_cache(maxsize=4096)
def stamps(frames: bytes) -> list[tuple[int, float]]:
    return [(int(number), float(due)) for number, due in _STAMP.findall(frames)]


class Subscriber(asyncio.Protocol):
    """It counts an event only if it comes once, and in order."""

    def __init__(self, audience: "Audience") -> None:
        self.ready = asyncio.Event()
        self._audience = audience
        self._next = audience.published
        self._rest = b""

    def data_received(self, data: bytes) -> None:
        frames, whole, self._rest = (self._rest + data).rpartition(b"\n\n")
        if whole:
            self.ready.set()
        self._audience.heard_at = now = time.monotonic()
        for number, due in stamps(frames):
            if number == self._next:
                self._next += 1
                self._audience.delays.append(now - due)


class Audience:
    """One server's subscribers."""

    def __init__(self, pipe: Connection) -> None:
        self.published = 0
        self.heard_at = 0.0
        self.delays: list[float] = []
        self.sockets: list[asyncio.Transport] = []
        self._pipe = pipe
        self._port = asyncio.ensure_future(asyncio.to_thread(pipe.recv))

    async def grow(self, size: int) -> None:
        while len(self.sockets) < size:
            await asyncio.gather(*(self._join() for _ in range(_AT_ONCE)))

    async def hear(self, events: int, gap_s: float = 0) -> Run:
        """A delay counts from when its event was due."""
        self.delays, wanted, began = [], events * len(self.sockets), time.monotonic()
        self._pipe.send(Order(range(self.published, self.published + events), began, gap_s))
        self.published += events
        while len(self.delays) < wanted and time.monotonic() < began + _PATIENCE_S:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        seconds, heard = self.heard_at - began, len(self.delays)
        self._pipe.send("heard")
        spent: Spent = await asyncio.to_thread(self._pipe.recv)
        p99 = percentile(self.delays, 99)
        return Run(
            heard / seconds, wanted - heard, p99 * 1e3, spent.cpu_s / heard * 1e6, spent.decision_gap_s
        )

    async def _join(self) -> None:
        connect = asyncio.get_running_loop().create_connection
        transport, subscriber = await connect(lambda: Subscriber(self), "127.0.0.1", await self._port)
        transport.write(b"GET /events?types=trade HTTP/1.1\r\nhost: localhost\r\n\r\n")
        self.sockets.append(transport)
        await subscriber.ready.wait()


@asynccontextmanager
async def audience_of(work: Work) -> AsyncIterator[Audience]:
    context = multiprocessing.get_context("spawn")
    pipe, theirs = context.Pipe()
    with theirs:
        (server := context.Process(target=run_server, args=(work, theirs))).start()
    audience = Audience(pipe)
    try:
        yield audience
    finally:
        server.kill()
        server.join()
        for each in audience.sockets:
            each.abort()


async def side_by_side(folder: Path, quick: bool) -> list[Row | Figure]:
    found: list[Row | Figure] = []
    async with audience_of(partial(ours, folder, False)) as mine, audience_of(peer) as theirs:
        for name, size in (("stream", 1000), ("stream-5000", 5000)):
            events = QUICK_DELIVERIES // size if quick else BURST
            await asyncio.gather(mine.grow(size), theirs.grow(size))
            ours_run, peer_run = await mine.hear(events), await theirs.hear(events)
            assert not ours_run.lost + peer_run.lost, "an event was lost"
            found.append(Row(name, ours_run.rate, peer_run.rate, TARGET, "events/s"))
            if size == 1000 and not quick:
                for side, audience in (("ours", mine), ("sse-starlette", theirs)):
                    run = await audience.hear(3 * RATE, 1 / RATE)
                    found.append(Figure(f"stream, one event at a time: {side}", run.cpu_us, "µs of CPU each"))
    return found


async def while_deciding(folder: Path) -> list[Figure]:
    async with audience_of(partial(ours, folder, True)) as audience:
        await audience.grow(_AT_ONCE)
        calm = await audience.hear(RATE * STEADY_S, 1 / RATE)
        await audience.grow(5000)
        run = await audience.hear(RATE * STEADY_S, 1 / RATE)
    name, gap = f"stream, 5,000 subscribers at {RATE} a second", f"longest gap at a {CADENCE_S} s cadence"
    return [
        Figure(f"{name}: lost", run.lost, "events", 0),
        Figure(f"{name}: p99", run.p99_ms, "ms", 250),
        Figure(f"{name}: {gap}", run.decision_gap_s, "s", 2 * CADENCE_S),
        Figure(f"stream, {_AT_ONCE} subscribers: {gap}", calm.decision_gap_s, "s"),
    ]


def rows(quick: bool) -> list[Row | Figure]:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 10_200), hard))
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        found = uvloop.run(side_by_side(Path(first), quick))
        return found if quick else [*found, *uvloop.run(while_deciding(Path(second)))]
