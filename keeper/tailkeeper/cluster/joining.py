"""Opens an operator's database, and takes a keeper's place among those that share it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sqlalchemy import Connection

from tailkeeper.cluster import roll
from tailkeeper.cluster.member import RENEW_S, Duty, Member
from tailkeeper.loops import Loops
from tailkeeper.operations.folder import Folder
from tailkeeper.store.database import Database
from tailkeeper_sdk.clock import WallClock
from tailkeeper_sdk.errors import BadInput


def require_one_store(folder: Folder, url: str) -> None:
    """Two databases for one set of keys would fork every log, and each would trade from the same wallets."""
    if url and folder.database.exists():
        raise BadInput(
            f"this keeper's data is in {folder.database}, and cannot be moved to PostgreSQL:"
            " unset TAILKEEPER_DATABASE_URL, or run `tailkeeper init` on a new folder"
        )
    if not url and folder.keepers.exists():
        raise BadInput(f"the keepers of {folder.data} use PostgreSQL: set TAILKEEPER_DATABASE_URL")


def open_database(folder: Folder, url: str) -> Database:
    require_one_store(folder, url)
    return Database.connect(url) if url else Database.open(folder.database)


def _identity(connection: Connection) -> str:
    """The same by any address, and on a promoted standby. A restored backup has another."""
    server, database = connection.exec_driver_sql(
        "SELECT system_identifier, oid FROM pg_control_system(), pg_database"
        " WHERE datname = current_database()"
    ).one()
    return f"{server}-{database}"


@asynccontextmanager
async def joined(database: Database, folder: Folder, loops: Loops, duty: Duty) -> AsyncIterator[Member]:
    member = Member(database, WallClock(), lambda keeper: keeper in roll.running(folder))
    with roll.present(folder, await database.read(_identity), member.id):
        async with member, loops.inner() as own:
            await member.join(duty)
            own.every("leases", RENEW_S, lambda: member.renew(duty))
            own.forever("other keepers' commits", database.listen)
            yield member
