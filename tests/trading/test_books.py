import asyncio
import gc

from tailkeeper.store.database import Database
from tailkeeper.store.leases import LEAD, Lease
from tailkeeper.trading.books import Books
from tailkeeper.trading.settings import TradingSettings
from tailkeeper_sdk.clock import WallClock


async def test_a_lost_lease_that_cancels_a_writer_logs_no_traceback(tmp_path, caplog):
    with Database.open(tmp_path / "keeper.db") as database:
        books = Books(database.under(Lease(LEAD, 1)), WallClock(), TradingSettings.load().limits)
        before = asyncio.all_tasks()
        writer = asyncio.create_task(books.change("desk", lambda _, wallet: wallet))
        await asyncio.sleep(0)
        writer.cancel()
        await asyncio.wait(asyncio.all_tasks() - before)
    del writer
    await asyncio.sleep(0)
    gc.collect()
    assert caplog.text == ""
