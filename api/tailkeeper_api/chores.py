"""The work that the site needs done behind its routes, for as long as it serves."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.applications import Starlette

from tailkeeper import prices
from tailkeeper.loops import Loops, Work
from tailkeeper.store import events
from tailkeeper_api.site import Site
from tailkeeper_api.stream.hub import KEPT
from tailkeeper_api.stream.news import Newsroom
from tailkeeper_sdk.clock import WallClock


@asynccontextmanager
async def chores(app: Starlette) -> AsyncIterator[None]:
    site: Site = app.state.site
    keeper = site.keeper
    database, clock = keeper.database, keeper.clock
    newsroom = Newsroom(database, clock)

    def if_leading(work: Work) -> Work:
        async def chore() -> None:
            if keeper.leads:
                await work()

        return chore

    await site.hub.open()
    keeper.on_news.append(newsroom.hear)
    async with app.state.closing, Loops(WallClock()) as loops, Loops(clock) as chain_loops:
        chain_loops.every(
            "prices", prices.SAMPLE_S, if_leading(lambda: prices.sample(database, keeper.rpc, clock.now()))
        )
        loops.forever("stream", site.hub.run)
        loops.every("market news", 0.25, newsroom.publish)
        loops.every("old events", 60, if_leading(lambda: database.write(events.prune, KEPT)))
        loops.every("unfinished launches", 15, if_leading(site.launching.tidy))
        yield
    keeper.on_news.remove(newsroom.hear)
