"""Long-running work: no loop dies silently, and health follows progress rather than being alive."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Self

from tailkeeper_sdk.clock import Clock
from tailkeeper_sdk.errors import TailkeeperError
from tailkeeper_sdk.replies.service import LoopHealth

log = logging.getLogger(__name__)
Work = Callable[[], Awaitable[object]]
_LONGEST_PAUSE_S = 60.0
_LEAST_PATIENCE_S = 180.0


def report(name: str, error: Exception) -> None:
    """Our own errors are one line; anything else is a bug, and keeps its traceback."""
    expected = isinstance(error, TailkeeperError)
    log.log(
        logging.WARNING if expected else logging.ERROR,
        "%s: %s",
        name,
        error,
        exc_info=None if expected else error,
    )


class Loops:
    """`async with Loops(clock) as loops`: leaving it cancels them all."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._tasks: list[asyncio.Task[None]] = []
        self._progress: dict[str, float] = {}
        self._patience: dict[str, float] = {}
        self._inner: list[Loops] = []

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    @asynccontextmanager
    async def inner(self) -> AsyncIterator["Loops"]:
        """Loops that end with the block. Until then their health counts as ours."""
        async with Loops(self._clock) as loops:
            self._inner.append(loops)
            try:
                yield loops
            finally:
                self._inner.remove(loops)

    def every(self, name: str, seconds: float, work: Work) -> None:
        """Runs `work` now and at each interval. A round that fails is logged, and is no progress."""
        self._start(name, max(5 * seconds, _LEAST_PATIENCE_S), lambda: self._repeat(name, seconds, work))

    def forever(self, name: str, work: Work, *, patience_s: float | None = None) -> None:
        """Runs `work`, and again after a pause if it ends. With `patience_s`, it must call `progressed`."""
        self._start(name, patience_s, lambda: self.persist(name, work))

    def progressed(self, name: str) -> None:
        self._progress[name] = self._clock.now()

    def health(self) -> list[LoopHealth]:
        idle = {name: self._clock.now() - self._progress[name] for name in self._patience}
        own = [
            LoopHealth(name, idle[name] <= limit, int(idle[name])) for name, limit in self._patience.items()
        ]
        return own + [each for loops in self._inner for each in loops.health()]

    def _start(self, name: str, patience_s: float | None, loop: Work) -> None:
        async def run() -> None:
            await loop()

        if patience_s is not None:
            self._patience[name] = patience_s
            self.progressed(name)
        self._tasks.append(asyncio.create_task(run(), name=name))

    async def _repeat(self, name: str, seconds: float, work: Work) -> None:
        while True:
            due = self._clock.now() + seconds
            try:
                await work()
                self.progressed(name)
            except Exception as error:
                report(name, error)
            await self._clock.sleep(max(due - self._clock.now(), 0))

    async def persist(self, name: str, work: Work) -> None:
        """As `forever`, in the caller's own task."""
        pause = 0.5
        while True:
            began = self._clock.now()
            try:
                await work()
            except Exception as error:
                report(name, error)
            pause = 1.0 if self._clock.now() - began > _LONGEST_PAUSE_S else min(pause * 2, _LONGEST_PAUSE_S)
            await self._clock.sleep(pause)
