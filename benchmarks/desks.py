"""A thousand desks' look, and the pages' queries with a million calls stored."""

import asyncio
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from sqlalchemy import Connection, insert, select

from tailkeeper.desks.service import Desks
from tailkeeper.desks.settings import DeskSettings
from tailkeeper.market.player import TapePlayer
from tailkeeper.market.settings import MarketSettings
from tailkeeper.replay.clock import VirtualClock
from tailkeeper.store import coins, desk_reads
from tailkeeper.store.database import Database
from tailkeeper.store.desks import calls, desk_log, tracks
from tailkeeper_sdk.pump.maths import INITIAL_REAL_TOKENS, INITIAL_VIRTUAL_SOL, INITIAL_VIRTUAL_TOKENS
from tailkeeper_sdk.replies.coins import Coin
from tailkeeper_sdk.tape import Event, Launched, Priced

DESKS = 1_000
LAUNCHES = 700  # twenty minutes of a day of 50,000
CALLS = 1_000_000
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


def fill(connection: Connection) -> None:
    """The worst case: every call has a track of its own, as when a model answers each desk."""
    track = dict(connection.execute(select(tracks)).mappings().first() or {}) | {
        "observed": False,
        "done_at": 0,
    }
    for first in range(DESKS, CALLS, DESKS):
        rows = [
            {"desk": f"desk{n % DESKS}", "track": n, "at": START + n / 2} for n in range(first, first + DESKS)
        ]
        connection.execute(
            insert(tracks), [track | {"id": row["track"], "mint": str(row["track"])} for row in rows]
        )
        connection.execute(insert(calls).values(why="Best score over the bar"), rows)
        lines = [{"desk": row["desk"], "at": row["at"]} for row in rows]
        connection.execute(insert(desk_log).values(kind="call", text="Called"), lines)


async def timed(label: str, work: Callable[[], Awaitable[object]]) -> None:
    wall, cpu = time.perf_counter(), time.process_time()
    await work()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{label}: {wall * 1e3:.0f} ms, {cpu * 1e3:.0f} ms of CPU")


async def pages(database: Database, desks: Desks) -> None:
    queries: dict[str, Callable[[int], Awaitable[object]]] = {
        "latest calls": lambda n: database.read(desk_reads.latest_calls, cursor=CALLS - 999 * n),
        "a desk's calls": lambda n: database.read(
            desk_reads.latest_calls, f"desk{n}", cursor=CALLS - 900 * n
        ),
        "a desk's log": lambda n: database.read(desk_reads.log, f"desk{n}"),
        "a desk's record": lambda n: database.read(desk_reads.standing, f"desk{n}"),
        "the leaderboard": lambda n: database.read(desk_reads.leaderboard, cursor=n),
        "calls in a day": lambda n: database.read(desk_reads.calls_since, START + n),
        "PAD.md": lambda n: desks.pad(f"desk{n}"),
    }
    for label, query in queries.items():
        times = []
        for number in range(0, DESKS, 5):
            began = time.perf_counter()
            await query(number)
            times.append(time.perf_counter() - began)
        print(f"{label}, with {CALLS:,} calls: p95 {statistics.quantiles(times, n=20)[-1] * 1e3:.1f} ms")


async def main() -> None:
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
        await timed(f"{DESKS:,} desks look at {LAUNCHES} launches and call", desks.look)
        print(f"  calls made: {await database.read(desk_reads.calls_since, START):,}")
        await wait(16)
        await timed("they all hit", desks.follow)
        await database.write(fill)
        await pages(database, desks)


if __name__ == "__main__":
    asyncio.run(main())
