"""SQLite: one file, one process, and one thread that writes."""

import asyncio
import sqlite3
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import URL, Connection, NullPool, create_engine, event

T = TypeVar("T")


class Sqlite:
    writes_a_commit = sys.maxsize

    def __init__(self, path: Path | None, **options: object) -> None:
        # Parameters stay out of error messages, since they may be keys or signed transactions.
        address = URL.create("sqlite", database=str(path) if path else None)
        self._engine = create_engine(address, hide_parameters=True, **options)
        event.listen(self._engine, "connect", _configure)
        event.listen(self._engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))

    def close(self) -> None:
        self._engine.dispose()

    def read(self, job: Callable[[Connection], T]) -> T:
        with self._engine.begin() as connection:
            return job(connection)

    write = read

    async def listen(self, heard: Callable[[], None]) -> None:
        await asyncio.Future()  # no other process writes


class Scratch(Sqlite):
    """For one thread. In memory up to SQLite's cache of 2 MB, and past that in a file that deletes itself."""

    def __init__(self) -> None:
        super().__init__(None, poolclass=NullPool, creator=lambda: sqlite3.connect(""))
        self._connection = self._engine.connect()

    def close(self) -> None:
        self._connection.close()

    def read(self, job: Callable[[Connection], T]) -> T:
        with self._connection.begin():
            return job(self._connection)

    write = read


def _configure(connection: Any, _: object) -> None:
    # The driver's own transactions leave out reads and DDL, so we begin ours by hand.
    connection.isolation_level = None
    connection.execute("PRAGMA page_size=8192")  # for a new file: the usual 4 kB hold only one decision
    connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON")
