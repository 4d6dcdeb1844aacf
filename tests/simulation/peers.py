"""Two keepers that share one store by leases. SQLite stands in for PostgreSQL, whose driver needs threads."""

import itertools
import sqlite3
from contextlib import ExitStack, closing, contextmanager
from unittest.mock import patch

from tailkeeper.operations.folder import Folder
from tailkeeper.store.database import Database
from tailkeeper.store.leases import LEAD
from tailkeeper.store.sqlite import Sqlite
from tests.simulation.loop import CURRENT
from tests.simulation.world import COIN

QUEUING = "queuing a write"
_LEASE_OF = dict.fromkeys(("decisions", "sends", "companions"), COIN)
_LEASE_OF |= dict.fromkeys(("wallets", "trades", "calls"), LEAD)


@contextmanager
def shared_store(run):
    own = Folder(run.folder).database
    path, numbers, ids, write = own.rename(own.with_name("shared.db")), itertools.count(), {}, Database.write

    def new_id(_):
        return ids.setdefault(CURRENT.get(), f"keeper-{next(numbers)}")

    async def queue(database, *arguments, **options):
        if database._lease:
            run.weather.reach(QUEUING)
        return await write(database, *arguments, **options)

    def watch(connection, table):
        if lease := _LEASE_OF.get(table):
            holder = connection.execute("SELECT holder FROM leases WHERE name = ?", (lease,)).fetchone()
            if holder != (ids[CURRENT.get()],):
                run.broke("only a lease's holder writes", f"{CURRENT.get().name} changed {table}")

    run.weather.on_change = watch
    patches = {
        "tailkeeper.store.database.Database.connect": lambda _: Database(Sqlite(path)),
        "tailkeeper.store.database.Database.write": queue,
        "tailkeeper.store.leases.time_of": lambda *_: run.world.clock.now(),  # the server's clock
        "tailkeeper.cluster.joining._identity": lambda _: "shared",
        "tailkeeper.cluster.member.secrets.token_hex": new_id,
        # Ten times as long, since renewing each second would be most of a run's work.
        "tailkeeper.cluster.joining.RENEW_S": 10,
        "tailkeeper.cluster.member.LEASE_S": 80,
    }
    with ExitStack() as stack:
        for target, value in patches.items():
            stack.enter_context(patch(target, value))
        yield
    run.weather.on_change = None
    with closing(sqlite3.connect(path)) as shared:
        shared.execute("VACUUM INTO ?", (str(own),))
