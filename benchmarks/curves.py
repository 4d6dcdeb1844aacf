"""100 curves fetched from the local chain and priced, as the market does, beside anchorpy's `fetch_multiple`.

The chain is the bottleneck, so each side's figure is by its own processor time.
"""

import asyncio
import time

import uvloop

from benchmarks.fleet import serving, starter
from benchmarks.rows import Figure, Row
from benchmarks.stock import ask_peer
from tailkeeper.market.curves import RpcCurves
from tailkeeper_sdk.clock import WallClock
from tailkeeper_sdk.pump.addresses import PUMP_PROGRAM
from tailkeeper_sdk.pump.maths import market_cap
from tailkeeper_sdk.rpc import Rpc
from tailkeeper_sdk.tape import Priced

COINS = 100


async def measure(reads: int) -> Row:
    async with serving(starter(), COINS, fresh=False) as fleet, Rpc.at(fleet.url) as rpc:
        curves = RpcCurves(rpc, WallClock())

        async def caps() -> list[int | None]:
            found = (await curves.read(fleet.mints)).events
            return [
                market_cap(each.virtual_sol, each.virtual_tokens) for each in found if type(each) is Priced
            ]

        first, began = await caps(), time.process_time()
        for _ in range(reads):
            await caps()
        seconds = time.process_time() - began
        task = {"url": fleet.url, "program": str(PUMP_PROGRAM), "mints": fleet.mints}
        peer = await asyncio.to_thread(ask_peer, "curves", reads=reads, **task)
    assert first == peer["caps"]
    return Row("curves", reads / seconds, peer["rate"], 3, "reads of 100 a CPU second")


def rows(quick: bool) -> list[Row | Figure]:
    return [uvloop.run(measure(50 if quick else 500))]
