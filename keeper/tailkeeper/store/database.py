"""The connection to the database. A query is a plain function of a `Connection`, run through here."""

import asyncio
import copy
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Concatenate, ParamSpec, Self, TypeVar

from filelock import FileLock, Timeout
from sqlalchemy import Connection
from sqlalchemy.exc import DatabaseError

from tailkeeper.store.backend import READERS, Backend, Unavailable
from tailkeeper.store.commits import Commits
from tailkeeper.store.leases import Lease
from tailkeeper.store.migrate import migrate, migrate_alone
from tailkeeper.store.sqlite import Scratch, Sqlite
from tailkeeper_sdk.errors import BadInput

P = ParamSpec("P")
T = TypeVar("T")


class Database:
    """A write returns once it is on disk. Writes run one at a time, and those that wait share a commit.

    When one of them fails the others run again alone, so a write must do nothing but write.
    """

    def __init__(self, backend: Backend, *, inline: bool = False) -> None:
        self._backend = backend
        self._inline = inline
        self._lease: Lease | None = None
        self._listeners: list[Callable[[], None]] = []
        self._resources = ExitStack()
        self._resources.callback(backend.close)
        writer = self._resources.enter_context(ThreadPoolExecutor(1, "store-write"))
        self._commits = Commits(backend, writer, self._committed)
        self._readers = self._resources.enter_context(ThreadPoolExecutor(READERS, "store-read"))

    @classmethod
    def open(cls, path: Path, *, inline: bool = False) -> Self:
        """Creates or upgrades the file. `inline` uses no threads, as a virtual clock needs."""
        database = cls(Sqlite(path), inline=inline)
        try:
            database._resources.enter_context(FileLock(f"{path}.lock", blocking=False, thread_local=False))
            path.touch(mode=0o600)
            database._backend.write(migrate)
        except BaseException as error:
            database.close()
            if isinstance(error, Timeout):
                raise BadInput(f"another keeper is using {path}") from None
            if isinstance(error, DatabaseError):
                raise BadInput(f"{path} cannot be opened: {error.orig}") from None
            raise
        return database

    @classmethod
    def in_memory(cls) -> Self:
        database = cls(Scratch(), inline=True)
        database._backend.write(migrate)
        return database

    @classmethod
    def connect(cls, url: str, *, inline: bool = False) -> Self:
        """Creates or upgrades the tables in a PostgreSQL database, which other keepers may be using."""
        from tailkeeper.store.postgres import Postgres  # its driver is slow to load

        database = cls(Postgres(url), inline=inline)
        try:
            database._backend.write(migrate_alone)
        except BaseException as error:
            database.close()
            if isinstance(error, Unavailable | DatabaseError):
                cause = str(error.__cause__).partition("\n")[0]
                raise BadInput(f"the PostgreSQL database cannot be opened: {cause}") from None
            raise
        return database

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._resources.close()

    def under(self, lease: Lease) -> Self:
        """The same database, whose every write first checks the lease, in its own transaction."""
        fenced = copy.copy(self)
        fenced._lease = lease
        return fenced

    def on_commit(self, listener: Callable[[], None]) -> None:
        self._listeners.append(listener)
        if self._lease:
            self._lease.on_end.append(partial(self._listeners.remove, listener))

    async def listen(self) -> None:
        """While this runs, other keepers' commits reach `on_commit` too."""
        await self._backend.listen(self._committed)

    async def read(
        self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """`query` sees one snapshot."""
        run = partial(self._backend.read, lambda connection: query(connection, *args, **kwargs))
        return run() if self._inline else await asyncio.get_running_loop().run_in_executor(self._readers, run)

    async def write(
        self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """All of `change` happens, or none of it. It still happens if the caller is cancelled."""
        lease = self._lease

        def job(connection: Connection) -> T:
            if lease:
                lease.check(connection)
            return change(connection, *args, **kwargs)

        try:
            return await self._submit(job, first=False)
        except Unavailable:
            # What the holder has in memory may no longer match the store, so it has to start again.
            if lease:
                lease.end()
            raise

    async def write_first(self, change: Callable[[Connection], T]) -> T:
        """Ahead of the writes that wait, so that a busy keeper does not lose its leases."""
        return await self._submit(change, first=True)

    async def _submit(self, job: Callable[[Connection], T], *, first: bool) -> T:
        if not self._inline:
            return await self._commits.add(job, first=first)
        result = self._backend.write(job)
        self._committed()
        return result

    def _committed(self) -> None:
        for listener in self._listeners:
            listener()
