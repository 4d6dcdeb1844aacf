"""10,000 companions with the starter's rules at a cadence of 60 s, on one whole keeper, for ten minutes."""

import asyncio
import resource
import time
from collections import defaultdict
from itertools import pairwise

import msgspec
import uvloop
from sqlalchemy import Connection, select

from benchmarks.fleet import Counted, serving, settled, starter
from benchmarks.rows import Figure, Row
from tailkeeper.store.decisions import decisions
from tailkeeper_sdk.decisions.record import Decision, Record
from tailkeeper_sdk.rpc import Rpc

COINS = 10_000
CADENCE_S = 60
RUN_S = 600
LATE_S = 3  # records tell the chain's time, in whole seconds


def decision_times(connection: Connection) -> dict[str, list[int]]:
    times, decode = defaultdict(list), msgspec.json.Decoder(Record).decode
    for text in connection.scalars(select(decisions.c.record).order_by(decisions.c.mint, decisions.c.index)):
        if isinstance(record := decode(text), Decision):
            times[record.mint].append(record.time)
    return times


async def measure() -> list[Row | Figure]:
    declared = starter(cadence={"on": "step", "minSecs": CADENCE_S})
    async with serving(declared, COINS) as fleet, Rpc(wire := Counted(fleet.url)) as rpc:
        began = time.monotonic()
        async with fleet.keeper(rpc) as keeper:
            await settled(keeper, COINS)
            start_s, worked, calls, since = (
                time.monotonic() - began,
                time.process_time(),
                wire.calls,
                time.time(),
            )
            await asyncio.sleep(RUN_S)
            worked, calls, until = time.process_time() - worked, wire.calls - calls, time.time()
            megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1_024
            times = await keeper.database.read(decision_times)
    # The end counts as a decision, so that a coin which stopped is late too.
    gaps = [b - a for mint in fleet.mints for a, b in pairwise([*times[mint], until]) if b > since]
    assert len(gaps) > COINS * (RUN_S // CADENCE_S - 1)
    name = f"{COINS:,} companions"
    return [
        Figure(f"{name}: first round of all", start_s, "s"),
        Figure(f"{name}: peak memory", megabytes, "MB", 1_024),
        Figure(
            f"{name}: over {LATE_S} s late", sum(gap > CADENCE_S + LATE_S for gap in gaps), "decisions", 0
        ),
        Figure(f"{name}: longest gap", max(gaps), "s"),
        Figure(f"{name}: load", worked / RUN_S * 100, "% of a core"),
        Figure(f"{name}: RPC", calls / RUN_S, "calls a second"),
    ]


def rows(quick: bool) -> list[Row | Figure]:
    return uvloop.run(measure())
