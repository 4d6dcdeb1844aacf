"""A thousand desks' look at one market."""

import asyncio
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from sqlalchemy import Connection

from benchmarks.rows import Figure, Row
from tailkeeper.desks.service import Desks
from tailkeeper.desks.settings import DeskSettings
from tailkeeper.market.player import TapePlayer
from tailkeeper.market.settings import MarketSettings
from tailkeeper.replay.clock import VirtualClock
from tailkeeper.store import coins, desk_reads
from tailkeeper.store.database import Database
from tailkeeper_sdk.pump.maths import INITIAL_REAL_TOKENS, INITIAL_VIRTUAL_SOL, INITIAL_VIRTUAL_TOKENS
from tailkeeper_sdk.replies.coins import Coin
from tailkeeper_sdk.tape import Event, Launched, Priced

DESKS = 1_000
LAUNCHES = 700  # twenty minutes of a day of 50,000
START = 1_800_000_000


def priced(mint: str, second: int, sol: float) -> Priced:
    tokens = INITIAL_VIRTUAL_SOL * INITIAL_VIRTUAL_TOKENS // int(sol * 1e9)
    return Priced(
        START + second, mint, int(sol * 1e9), tokens, tokens - INITIAL_VIRTUAL_TOKENS + INITIAL_REAL_TOKENS
    )


def market() -> list[Event]:
    """Every coin climbs for two minutes, the last ones far over the bar. Then each doubles."""
    tops = {f"C{number}": 31 + 40 * number / LAUNCHES for number in range(LAUNCHES)}
    events: list[Event] = [Launched(START, mint, START, mint, mayhem=False) for mint in tops]
    for second in range(0, 121, 4):
        events += [priced(mint, second, 30 + (top - 30) * second / 120) for mint, top in tops.items()]
    return events + [priced(mint, 130, top * 1.42) for mint, top in tops.items()]


def adopt(connection: Connection) -> None:
    for number in range(DESKS):
        coins.add(connection, Coin(f"desk{number}", "Desk", "DESK", "dev", START))


async def timed(name: str, work: Callable[[], Awaitable[object]], limit_ms: float | None = None) -> Figure:
    began = time.perf_counter()
    await work()
    return Figure(name, (time.perf_counter() - began) * 1e3, "ms", limit_ms)


async def measure() -> list[Row | Figure]:
    clock = VirtualClock(START)
    player = TapePlayer(market(), MarketSettings.load(market_push=True), clock)

    async def wait(seconds: float) -> None:
        await clock.sleep(seconds)
        player.advance()

    with tempfile.TemporaryDirectory() as folder, Database.open(Path(folder, "keeper.db")) as database:
        await database.write(adopt)
        desks = Desks(database, player.market, clock, DeskSettings.load())
        await desks.restore()
        await wait(120)
        look = await timed(f"{DESKS:,} desks look at {LAUNCHES} launches and call", desks.look, 1_000)
        assert await database.read(desk_reads.calls_since, START) == DESKS
        await wait(16)
        return [look, await timed("their calls all hit", desks.follow)]


def rows(quick: bool) -> list[Row | Figure]:
    return asyncio.run(measure())
