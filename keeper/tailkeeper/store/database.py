"""The connection to the database. A query is a plain function of a `Connection`, run through here."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, Engine, StaticPool, create_engine, event
from sqlalchemy.exc import DatabaseError

from tailkeeper.store.migrate import migrate
from tailkeeper_sdk.errors import BadInput

P = ParamSpec("P")
T = TypeVar("T")
_Job = Callable[[Connection], Any]
_READERS = 4


def _in_transaction(engine: Engine, job: Callable[[Connection], T]) -> T:
    with engine.begin() as connection:
        return job(connection)


class Database:
    """A write returns once it is on disk. Writes that wait together share one commit.

    When one of them fails the others run again alone, so a write must do nothing but write.
    """

    def __init__(self, engine: Engine, *, inline: bool = False) -> None:
        self._engine = engine
        self._inline = inline
        self._queued: list[tuple[_Job, asyncio.Future[Any]]] = []
        self._flusher: asyncio.Task[None] | None = None
        self._listeners: list[Callable[[], None]] = []
        self._resources = ExitStack()
        self._resources.callback(engine.dispose)
        self._writer = self._resources.enter_context(ThreadPoolExecutor(1, "store-write"))
        self._readers = self._resources.enter_context(ThreadPoolExecutor(_READERS, "store-read"))

    @classmethod
    def open(cls, path: Path, *, inline: bool = False) -> Self:
        """Creates or upgrades the file. `inline` uses no threads, as a virtual clock needs."""
        database = cls(_sqlite(path), inline=inline)
        try:
            database._resources.enter_context(FileLock(f"{path}.lock", blocking=False, thread_local=False))
            path.touch(mode=0o600)
            _in_transaction(database._engine, migrate)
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
        database = cls(_sqlite(None), inline=True)
        _in_transaction(database._engine, migrate)
        return database

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._resources.close()

    def on_commit(self, listener: Callable[[], None]) -> None:
        self._listeners.append(listener)

    async def read(
        self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """`query` sees one snapshot."""
        run = partial(_in_transaction, self._engine, lambda connection: query(connection, *args, **kwargs))
        return run() if self._inline else await asyncio.get_running_loop().run_in_executor(self._readers, run)

    async def write(
        self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """All of `change` happens, or none of it. It still happens if the caller is cancelled."""

        def job(connection: Connection) -> T:
            return change(connection, *args, **kwargs)

        if self._inline:
            result = _in_transaction(self._engine, job)
            self._committed()
            return result
        done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._queued.append((job, done))
        if self._flusher is None or self._flusher.done():
            self._flusher = asyncio.create_task(self._flush())
        return await done

    async def _flush(self) -> None:
        while self._queued:
            batch, self._queued = self._queued, []
            jobs = [job for job, _ in batch]
            outcomes = await asyncio.get_running_loop().run_in_executor(self._writer, self._commit, jobs)
            for (_, done), (result, error) in zip(batch, outcomes, strict=True):
                if not done.cancelled():
                    done.set_exception(error) if error else done.set_result(result)
            self._committed()

    def _commit(self, jobs: list[_Job]) -> list[tuple[Any, Exception | None]]:
        try:
            return _in_transaction(self._engine, lambda connection: [(job(connection), None) for job in jobs])
        except Exception as error:
            return [(None, error)] if len(jobs) == 1 else [self._commit([job])[0] for job in jobs]

    def _committed(self) -> None:
        for listener in self._listeners:
            listener()


def _sqlite(path: Path | None) -> Engine:
    # Parameters stay out of error messages, since they may be keys or signed transactions.
    pool = {} if path else {"poolclass": StaticPool}
    engine = create_engine(
        URL.create("sqlite", database=str(path or ":memory:")), hide_parameters=True, **pool
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        # The driver's own transactions leave out reads and DDL, so we begin ours by hand.
        connection.isolation_level = None
        connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN")

    return engine
