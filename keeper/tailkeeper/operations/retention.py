"""Bounds what would grow for ever. Events, skips and desks' lines are pruned where they are made."""

from tailkeeper.loops import Loops, report
from tailkeeper.operations.archive import Archive
from tailkeeper.operations.settings import OperatorSettings
from tailkeeper.store import coins, old_calls
from tailkeeper.store.database import Database
from tailkeeper_sdk.clock import Clock

_EVERY_S = 3600
DAY_S = 86_400


def start(
    loops: Loops,
    clock: Clock,
    database: Database,
    archive: Archive,
    settings: OperatorSettings,
    record_days: float,
) -> None:
    loops.every("retention", _EVERY_S, lambda: retain(database, archive, settings, record_days, clock.now()))


async def retain(
    database: Database, archive: Archive, settings: OperatorSettings, record_days: float, now: float
) -> None:
    # The desks' shared record is rebuilt from twice its span.
    before = now - max(settings.keep_calls_days, 2 * record_days) * DAY_S
    while await database.write(old_calls.prune, before):
        pass
    for coin in await database.read(coins.every):
        try:
            if coin.script:
                await archive.move(coin.mint, now - settings.archive_days * DAY_S)
        except Exception as error:
            report(f"archiving the log of {coin.mint}", error)
