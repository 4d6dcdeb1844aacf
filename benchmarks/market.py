"""The market at scale: memory over a week, and push mode's delay."""

import asyncio
import multiprocessing
import random
import resource
import struct
import time
from base64 import b64encode
from collections import Counter
from collections.abc import Iterator
from multiprocessing.connection import Connection

import msgspec
from solders.pubkey import Pubkey
from websockets.asyncio.server import ServerConnection, serve

from benchmarks.rows import Figure, Row, percentile
from tailkeeper.hunt.score import Judge
from tailkeeper.market.curves import RpcCurves
from tailkeeper.market.launch import Launch
from tailkeeper.market.market import Market
from tailkeeper.market.player import TapePlayer
from tailkeeper.market.push import PushFeed
from tailkeeper.market.settings import MarketSettings
from tailkeeper_sdk.clock import WallClock
from tailkeeper_sdk.pump.addresses import PUMP_PROGRAM
from tailkeeper_sdk.pump.maths import INITIAL_REAL_TOKENS, INITIAL_VIRTUAL_SOL, INITIAL_VIRTUAL_TOKENS, SUPPLY
from tailkeeper_sdk.rpc import Rpc
from tailkeeper_sdk.tape import Event, Launched, Traded

DAY_S = 86_400
LAUNCHES_A_DAY = 50_000
COINS = 5_000
TRADES_A_SECOND = 2_000
SECONDS = 20


class SetClock:
    time = 0.0

    def now(self) -> float:
        return self.time

    async def sleep(self, seconds: float) -> None:
        self.time += seconds


def key(number: int) -> Pubkey:
    return Pubkey(random.Random(number).randbytes(32))


def launched(number: int, at: float) -> Launched:
    mint, creator = str(key(number)), str(key(-number - 10**9))
    return Launched(
        at, mint, at, f"T{number}", f"Coin {number}", creator=creator, mayhem=False, streamed=True
    )


def reserves(rng: random.Random) -> tuple[int, int, int]:
    sol = INITIAL_VIRTUAL_SOL + rng.randrange(50 * 10**9)
    tokens = INITIAL_VIRTUAL_SOL * INITIAL_VIRTUAL_TOKENS // sol
    return sol, tokens, tokens - INITIAL_VIRTUAL_TOKENS + INITIAL_REAL_TOKENS


def week() -> Iterator[Event]:
    """Every launch has a new creator and ticker, which is the most that the market can have to remember."""
    rng, recent = random.Random(0), [""] * 500
    for number in range(7 * LAUNCHES_A_DAY):
        launch = launched(number, number * DAY_S / LAUNCHES_A_DAY)
        recent[number % len(recent)] = launch.mint
        yield launch
        for mint in filter(None, rng.sample(recent, 5)):
            yield Traded(launch.at, mint, *reserves(rng), trader=launch.mint, is_buy=True, lamports=1)


def memory_by_day() -> list[float]:
    """Peak megabytes."""
    clock, peaks = SetClock(), []
    player = TapePlayer(week(), MarketSettings(market_push=True, market_poll_s=30), clock)
    for day in range(1, 8):
        clock.time = day * DAY_S
        player.advance()
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1_024)
    assert player.market.summary(clock.time).launches == 7 * LAUNCHES_A_DAY
    return peaks


def trade_frame(slot: int, rng: random.Random) -> bytes:
    """A notification of mainnet's usual size, 3 kB: a buy with its inner calls."""
    sol, tokens, left = reserves(rng)
    fields = (
        bytes(key(rng.randrange(COINS))),
        10**8,
        10**12,
        True,
        rng.randbytes(32),
        0,
        sol,
        tokens,
        0,
        left,
    )
    event = bytes.fromhex("bddb7fd34ee661ee") + struct.pack("<32sQQ?32sq4Q", *fields).ljust(350, b"\0")
    inner = [
        f"Program {key(1)} {line}" for line in ("invoke [2]", "consumed 9 of 99 compute units", "success")
    ]
    logs = [f"Program {PUMP_PROGRAM} invoke [1]", *inner * 10, f"Program data: {b64encode(event).decode()}"]
    value = {"signature": f"{slot:088}", "err": None, "logs": [*logs, f"Program {PUMP_PROGRAM} success"]}
    result = {"context": {"slot": slot}, "value": value}
    return msgspec.json.encode({"params": {"subscription": 1, "result": result}})


def serve_trades(parent: Connection) -> None:
    """Sends frame n at `began + n / rate`, with n as its slot, so that a late sender counts as delay too."""
    rng = random.Random(0)
    frames = [trade_frame(slot, rng) for slot in range(SECONDS * TRADES_A_SECOND)]

    async def stream(socket: ServerConnection) -> None:
        request = msgspec.json.decode(await socket.recv())
        await socket.send(msgspec.json.encode({"id": request["id"], "result": 1}))
        parent.send(began := time.monotonic())
        for slot, frame in enumerate(frames):
            await asyncio.sleep(began + slot / TRADES_A_SECOND - time.monotonic())
            await socket.send(frame, text=True)
        await socket.wait_closed()

    async def listen() -> None:
        async with serve(stream, "127.0.0.1", 0) as server:
            parent.send(next(iter(server.sockets)).getsockname()[1])
            await server.serve_forever()

    asyncio.run(listen())


class Node:
    """Counts requests. Every account that it is asked for is the same live curve."""

    def __init__(self) -> None:
        self.calls: Counter[str] = Counter()
        sol, tokens, left = reserves(random.Random(0))
        data = bytes.fromhex("17b7f83760d8ac60") + struct.pack("<5Q?", tokens, sol, left, 0, SUPPLY, False)
        self._curve = {"lamports": 1, "owner": str(PUMP_PROGRAM), "data": [data, "base64"]}

    async def post(self, body: bytes) -> bytes:
        request = msgspec.json.decode(body)
        self.calls[request["method"]] += 1
        value = (
            [self._curve] * len(request["params"][0]) if request["method"] == "getMultipleAccounts" else []
        )
        return msgspec.json.encode({"result": {"context": {"slot": self.calls.total()}, "value": value}})

    async def aclose(self) -> None:
        pass


async def push_delays() -> tuple[list[float], float]:
    """Seconds from each frame's due time to its coin's new score, and the CPU seconds for them all."""
    clock, judge, scored = WallClock(), Judge.load(), []
    market = Market(RpcCurves(Rpc(Node()), clock))
    for number in range(COINS):
        market.apply(launched(number, clock.now()))

    def score(launch: Launch) -> None:
        judge.score(launch, clock.now())
        scored.append(time.monotonic() - launch.slot / TRADES_A_SECOND)

    market.on_price.append(score)
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.get_context("spawn").Process(target=serve_trades, args=(theirs,), daemon=True)
    server.start()
    feed = asyncio.create_task(PushFeed(f"ws://127.0.0.1:{ours.recv()}", market, clock).run())
    cpu = time.process_time()
    async with asyncio.timeout(3 * SECONDS):
        while len(scored) < SECONDS * TRADES_A_SECOND:
            await asyncio.sleep(8)
            market.due(clock.now())  # the sweep of every coin, which holds up the frames behind it
    cpu = time.process_time() - cpu
    feed.cancel()
    await asyncio.wait([feed])
    server.terminate()
    began = ours.recv()
    return [when - began for when in scored], cpu


def rows(quick: bool) -> list[Row | Figure]:
    megabytes, (delays, cpu) = memory_by_day(), asyncio.run(push_delays())
    push = f"push, {TRADES_A_SECOND:,} trades a second over {COINS:,} coins"
    return [
        Figure(f"market at {LAUNCHES_A_DAY:,} launches a day: memory, day 2", megabytes[1], "MB"),
        Figure(f"market at {LAUNCHES_A_DAY:,} launches a day: memory, day 7", megabytes[-1], "MB"),
        Figure(f"{push}: frame to score, p99", percentile(delays, 99) * 1e3, "ms", 100),
        Figure(f"{push}: load", cpu / SECONDS * 100, "% of a core"),
    ]
