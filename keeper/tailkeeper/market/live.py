"""The loops that keep a market current."""

from contextlib import aclosing

from tailkeeper.loops import Loops
from tailkeeper.market import closer
from tailkeeper.market.closer import CloserLook, Judge
from tailkeeper.market.market import Market
from tailkeeper.market.metadata import Gateways
from tailkeeper.market.portal import follow_portal
from tailkeeper.market.push import PushFeed
from tailkeeper.market.settings import MarketSettings
from tailkeeper_sdk.clock import Clock
from tailkeeper_sdk.rpc import Rpc

FEED = "market feed"
_FEED_PATIENCE_S = 600


def start_market(
    market: Market,
    loops: Loops,
    *,
    settings: MarketSettings,
    rpc: Rpc,
    clock: Clock,
    judge: Judge,
    feed_url: str | None,
    ws_url: str,
) -> None:
    """With no `feed_url` the market is off: no launch arrives, and only coins that are held are read."""
    loops.every("market reads", settings.market_poll_s, lambda: market.poll(clock.now()))
    if feed_url is None:
        return
    loops.forever(
        FEED,
        lambda: follow_portal(feed_url, market, clock, lambda: loops.progressed(FEED)),
        patience_s=_FEED_PATIENCE_S,
    )
    if settings.market_push:
        loops.forever("market logs", PushFeed(ws_url, market, clock).run)

    async def look_closer() -> None:
        async with aclosing(Gateways(settings.ipfs_gateways, clock)) as gateways:
            look = CloserLook(market, rpc, gateways, judge, clock)
            while True:
                await clock.sleep(closer.EVERY_S)
                await look.look()

    if settings.hunt_enrich:
        loops.forever("closer look", look_closer)
