"""PostgreSQL, made to keep SQLite's promises: a read sees one snapshot, and writes run one at a time.

So every query is right on both, a limit that is checked in a write holds across keepers, and ids
become visible in the order in which they were given.
"""

import asyncio
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn, TypeVar

import psycopg
from psycopg.abc import Buffer
from psycopg.errors import LockNotAvailable
from psycopg.types.string import StrDumperUnknown
from sqlalchemy import Connection, create_engine
from sqlalchemy.exc import DBAPIError, OperationalError

from tailkeeper.store.backend import READERS, Unavailable

log = logging.getLogger(__name__)
T = TypeVar("T")

WRITE_LOCK = 0x7461696C
_SILENCE_S = 2
# A server that has vanished is noticed in seconds, and not after the kernel's quarter of an hour.
_CONNECTION: dict[str, Any] = {
    "application_name": "tailkeeper",
    "client_encoding": "utf8",
    "connect_timeout": 5,
    "keepalives_idle": 2,
    "keepalives_interval": 1,
    "tcp_user_timeout": 5000,
}
_SESSION = "SET synchronous_commit = on; SET idle_in_transaction_session_timeout = '60s'"
# The notice is delivered when, and only if, the transaction commits.
_TAKE_TURN = f"""
    SET LOCAL lock_timeout = '{_SILENCE_S}s';
    SELECT pg_advisory_xact_lock({WRITE_LOCK});
    SET LOCAL lock_timeout = 0;
    NOTIFY tailkeeper
"""
# The server's own timeouts miss a client that froze in the middle of a batch, or of reading a result.
_END_FROZEN_WRITE = f"""
    SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND (classid, objid) = (0, {WRITE_LOCK}) AND granted
    AND database = datid AND datname = current_database()
    AND wait_event_type = 'Client' AND state_change < clock_timestamp() - interval '{_SILENCE_S}s'
"""


class _Text(StrDumperUnknown):
    """PostgreSQL cannot store NUL, and a stranger's text must not be able to fail a write."""

    def dump(self, obj: str) -> Buffer | None:
        return super().dump(obj.replace("\0", "\N{REPLACEMENT CHARACTER}"))


class Postgres:
    # Every keeper waits while one writes.
    writes_a_commit = 25

    def __init__(self, url: str) -> None:
        self._url = url
        self._engine = create_engine(
            "postgresql+psycopg://",
            creator=self._connect,
            hide_parameters=True,
            pool_pre_ping=True,
            pool_size=READERS + 1,
            isolation_level="READ COMMITTED",
        )

    def close(self) -> None:
        self._engine.dispose()

    def read(self, job: Callable[[Connection], T]) -> T:
        with _reaching(), self._engine.begin() as connection:
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            return job(connection)

    def write(self, job: Callable[[Connection], T]) -> T:
        with _reaching(), self._engine.begin() as connection:
            _take_turn(connection)
            return job(connection)

    async def listen(self, heard: Callable[[], None]) -> NoReturn:
        """Calls `heard` after any keeper's commit, and whenever it may have missed one."""
        while True:
            with suppress(psycopg.OperationalError):
                connection = await psycopg.AsyncConnection.connect(self._url, autocommit=True, **_CONNECTION)
                async with connection:
                    await connection.execute("LISTEN tailkeeper")
                    heard()
                    async for _ in connection.notifies():
                        heard()
            await asyncio.sleep(0.5)

    def _connect(self) -> psycopg.Connection:
        connection = psycopg.connect(self._url, **_CONNECTION)
        connection.adapters.register_dumper(str, _Text)
        connection.execute(_SESSION)
        connection.commit()
        return connection


def _take_turn(connection: Connection) -> None:
    while True:
        try:
            connection.exec_driver_sql(_TAKE_TURN)
            return
        except OperationalError as error:
            if not isinstance(error.orig, LockNotAvailable):
                raise
        connection.exec_driver_sql("ROLLBACK AND CHAIN")
        if connection.exec_driver_sql(_END_FROZEN_WRITE).first():
            log.warning("another keeper stood still in the middle of a write, which was undone")


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except DBAPIError as error:
        if isinstance(error, OperationalError) or error.connection_invalidated:
            raise Unavailable from error.orig
        raise
