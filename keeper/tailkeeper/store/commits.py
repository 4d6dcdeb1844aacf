"""The queue of writes. Those that wait together share one commit."""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any, TypeVar

from sqlalchemy import Connection

from tailkeeper.store.backend import Backend, Unavailable

T = TypeVar("T")
_Job = Callable[[Connection], Any]


class Commits:
    def __init__(self, backend: Backend, writer: Executor, committed: Callable[[], None]) -> None:
        self._backend = backend
        self._writer = writer
        self._committed = committed
        self._queued: deque[tuple[_Job, asyncio.Future[Any]]] = deque()
        self._flusher: asyncio.Task[None] | None = None

    def add(self, job: Callable[[Connection], T], *, first: bool) -> asyncio.Future[T]:
        done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        (self._queued.appendleft if first else self._queued.append)((job, done))
        if self._flusher is None or self._flusher.done():
            self._flusher = asyncio.create_task(self._flush())
        return done

    async def _flush(self) -> None:
        while size := min(len(self._queued), self._backend.writes_a_commit):
            batch = [self._queued.popleft() for _ in range(size)]
            jobs = [job for job, _ in batch]
            outcomes = await asyncio.get_running_loop().run_in_executor(self._writer, self._commit, jobs)
            for (_, done), (result, error) in zip(batch, outcomes, strict=True):
                if not done.cancelled():
                    done.set_exception(error) if error else done.set_result(result)
            self._committed()

    def _commit(self, jobs: list[_Job]) -> list[tuple[Any, Exception | None]]:
        try:
            return self._backend.write(lambda connection: [(job(connection), None) for job in jobs])
        except Unavailable as error:
            return [(None, error)] * len(jobs)  # they may have happened, so none may run again
        except Exception as error:
            return [(None, error)] if len(jobs) == 1 else [self._commit([job])[0] for job in jobs]
