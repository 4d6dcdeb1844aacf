"""Time as a value that is handed in, so that live, demo and replay run the same code."""

import asyncio
import time
from collections.abc import Awaitable
from typing import Protocol, TypeVar

T = TypeVar("T")


class Clock(Protocol):
    def now(self) -> float:
        """Unix seconds."""

    async def sleep(self, seconds: float) -> None: ...


class WallClock:
    """Never goes back, or whatever waits for a time would stop for as long as the system's clock had lost.

    When that is set back, this one runs at half speed until the two meet.
    """

    def __init__(self) -> None:
        self._last = time.time(), time.monotonic()

    def now(self) -> float:
        (was, at), ticks = self._last, time.monotonic()
        now = max(time.time(), was + (ticks - at) / 2)
        self._last = now, ticks
        return now

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)


class ScaledClock:
    """Starts at `origin` and runs `speed` times as fast as the wall."""

    def __init__(self, origin: float, speed: float) -> None:
        self._origin = origin
        self._speed = speed
        self._started = time.monotonic()

    def now(self) -> float:
        return self._origin + (time.monotonic() - self._started) * self._speed

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds / self._speed)


async def within(clock: Clock, seconds: float, work: Awaitable[T]) -> T:
    """As `asyncio.wait_for`, in that clock's seconds."""
    async with asyncio.timeout(None) as deadline:

        async def ring() -> None:
            await clock.sleep(seconds)
            deadline.reschedule(0)

        alarm = asyncio.create_task(ring())
        try:
            return await work
        finally:
            alarm.cancel()
