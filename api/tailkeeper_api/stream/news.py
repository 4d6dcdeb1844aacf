"""The market's launches and graduations, written to the store as `market` events."""

from sqlalchemy import Connection

from tailkeeper.market.launch import Launch
from tailkeeper.store import events
from tailkeeper.store.database import Database
from tailkeeper_sdk.clock import Clock
from tailkeeper_sdk.replies.market import Headline, News


class Newsroom:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database = database
        self._clock = clock
        self._waiting: list[Headline] = []

    def hear(self, news: News, launch: Launch) -> None:
        self._waiting.append(
            Headline(news, self._clock.now(), launch.mint, launch.ticker, launch.name, launch.mayhem)
        )

    async def publish(self) -> None:
        headlines, self._waiting = self._waiting, []
        if headlines:
            await self._database.write(_publish, headlines)


def _publish(connection: Connection, headlines: list[Headline]) -> None:
    for headline in headlines:
        events.publish(connection, "market", None, headline.at, headline)
