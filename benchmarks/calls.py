"""RPC calls a day. The market's do not depend on the number of coins, nor the coins' on the market's mode."""

import asyncio
from contextlib import aclosing

import msgspec
import uvloop

from benchmarks.fleet import Counted, serving, settled, starter
from benchmarks.market import DAY_S, LAUNCHES_A_DAY, Node, SetClock, key, launched
from benchmarks.rows import Figure, Row
from tailkeeper.companions.runner import CHECK_S
from tailkeeper.market import closer
from tailkeeper.market.curves import RpcCurves
from tailkeeper.market.market import Market
from tailkeeper.market.metadata import Gateways
from tailkeeper.market.settings import MarketSettings
from tailkeeper_sdk.rpc import Rpc

HELD = 34  # a desk's ten open calls, and the skips
COUNTED_S = 2 * (CHECK_S + 1)


async def for_quiet_coins(count: int) -> Figure:
    """A whole keeper on the local chain, whose coins nobody trades."""
    async with (
        serving(starter(), count) as fleet,
        Rpc(wire := Counted(fleet.url)) as rpc,
        fleet.keeper(rpc) as keeper,
    ):
        await settled(keeper, count)
        await asyncio.sleep(5)  # for the subscriptions
        before = wire.calls
        await asyncio.sleep(COUNTED_S)
        return Figure(f"quiet coins: {count:,}", (wire.calls - before) * DAY_S / COUNTED_S, "RPC calls a day")


async def for_the_market(*, push: bool) -> list[Figure]:
    """Curve reads and closer looks, from two hours in which every launch is promising."""
    clock, curves, looks = SetClock(), Node(), Node()
    market, count = Market(RpcCurves(Rpc(curves), clock)), 0
    for number in range(HELD):
        market.hold(str(key(10**8 + number)))
    if push:
        market.stream_opened()
    async with aclosing(Gateways((), clock)) as gateways:
        look = closer.CloserLook(market, Rpc(looks), gateways, lambda launch, now: 100, clock)
        for second in range(1, 7_201):
            clock.time = second
            while count < second * LAUNCHES_A_DAY / DAY_S:
                market.apply(msgspec.structs.replace(launched(count, second), streamed=push))
                count += 1
            if push:
                market.stream_heard(second)
            if second % MarketSettings().market_poll_s == 0:
                await market.poll(second)
            if second % closer.EVERY_S == 0:
                await look.look()
    name = f"market, {'push' if push else 'polling'}"
    return [
        Figure(f"{name}: curves", curves.calls.total() * 12, "RPC calls a day"),
        Figure(f"{name}: the closer look, at most", looks.calls.total() * 12, "RPC calls a day"),
    ]


async def measure() -> list[Row | Figure]:
    coins = [await for_quiet_coins(count) for count in (1, 1_000)]
    return [*coins, *await for_the_market(push=False), *await for_the_market(push=True)]


def rows(quick: bool) -> list[Row | Figure]:
    return uvloop.run(measure())
