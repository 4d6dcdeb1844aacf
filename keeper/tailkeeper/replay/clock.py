"""Time that passes only when it is told to."""

import heapq
import math
from collections.abc import Callable, Sequence

from tailkeeper.desks.book import FOLLOW_S
from tailkeeper.loops import Work


class VirtualClock:
    def __init__(self, now: float) -> None:
        self._now = now

    def now(self) -> float:
        return self._now

    async def sleep(self, seconds: float) -> None:
        self._now += seconds


class Schedule:
    """Runs periodic jobs one at a time, in an order that depends on nothing but their times."""

    def __init__(
        self, clock: VirtualClock, jobs: Sequence[tuple[str, float, Work]], on_time: Callable[[], None]
    ) -> None:
        self._clock = clock
        self._on_time = on_time
        self._due = [(clock.now(), order, *job) for order, job in enumerate(jobs)]

    def drop(self, *names: str) -> None:
        self._due = sorted(job for job in self._due if job[2] not in names)

    async def run_until(self, end: float) -> None:
        """An error in a job ends the run, since a replay that skipped a step would be a wrong one."""
        due, clock = self._due, self._clock
        while due[0][0] <= end:
            at, order, name, seconds, work = due[0]
            heapq.heapreplace(due, (at + seconds, order, name, seconds, work))
            if at > clock.now():
                await clock.sleep(at - clock.now())
                self._on_time()
            await work()


def clock_for(start: float) -> VirtualClock:
    """Starts so that calls are followed half a round after each poll, as they are on average live."""
    return VirtualClock(math.ceil(start / FOLLOW_S) * FOLLOW_S - FOLLOW_S / 2)
