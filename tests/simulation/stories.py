"""What happens in a run."""

import asyncio
import gc
import sys
from typing import NamedTuple

import psutil

from tailkeeper_sdk.companion.addresses import coin_addresses
from tailkeeper_sdk.tokens import pda
from tests.simulation.faults import Faults

HOUR_S, DAY_S = 3_600, 86_400
_STORM_S, _AFTERMATH_S = 3_000, 240
SETTLED_DAY = 8


async def stormy_hour(run):
    run.open_market(trade_s=150, launch_s=500, dev_s=500)
    await asyncio.gather(Faults(run.seed, run).strike(_STORM_S), asyncio.sleep(_STORM_S))
    await asyncio.sleep(_AFTERMATH_S)
    run.clear_up()
    await asyncio.sleep(HOUR_S - _STORM_S - _AFTERMATH_S)


async def one_crash(point, run):
    """A few fair minutes with every kind of transaction in them, and a crash at that moment, if any."""
    run.weather.trap = lambda process, _: run.weather.points == point and process.kill()
    run.open_market(trade_s=HOUR_S, launch_s=HOUR_S, dev_s=HOUR_S)
    await asyncio.sleep(100)
    run.whale.trade_own_coin(1.5)
    await run.dev.withdraw()
    await asyncio.sleep(30)
    run.whale.move_launches(0.6)
    await asyncio.sleep(30)


class Footprint(NamedTuple):
    blocks: int
    """Of Python's heap."""
    resident_kb: int
    tasks: int
    descriptors: int


# What may be gained after `SETTLED_DAY`. An open call alone is some hundred blocks.
_NOISE = Footprint(blocks=1_000, resident_kb=4_096, tasks=0, descriptors=0)


async def soak(days, run):
    run.open_market(trade_s=HOUR_S, launch_s=4 * HOUR_S, dev_s=DAY_S / 2)
    run.clear_up()
    measured = []
    for day in range(1, days + 1):
        await asyncio.sleep(day * DAY_S - asyncio.get_running_loop().time())
        measured.append(await _footprint(run))
        print(f"day {day:2}: {measured[-1]}", flush=True)
    for name, noise, (settled, *later) in zip(
        Footprint._fields, _NOISE, zip(*measured[min(SETTLED_DAY, days) - 1 :], strict=True), strict=True
    ):
        if max(later, default=0) > settled + noise:
            run.broke("it does not grow", f"{name} went from {settled} to {max(later)}")


async def _footprint(run):
    """Of the whole process, without the chain's accounts and the two address caches, which have bounds."""
    tasks = []
    for _ in range(60):  # the fewest, since a read in flight is a task
        await asyncio.sleep(1)
        tasks.append(len(run.hosts[0].process.tasks))
    run.world.bank._build()
    run.world.seal()
    pda.cache_clear()
    coin_addresses.cache_clear()
    sys._clear_type_cache()
    gc.collect()
    process = psutil.Process()
    return Footprint(
        sys.getallocatedblocks(), process.memory_info().rss // 1024, min(tasks), process.num_fds()
    )
