"""Short tasks that run beside each other, so that one wallet's trouble holds up no other."""

import asyncio
from collections.abc import Hashable

from tailkeeper.loops import Work, report


class Errands:
    def __init__(self) -> None:
        self._running: dict[tuple[str, Hashable], asyncio.Task[None]] = {}
        self._stopped = False

    def start(self, name: str, subject: Hashable, work: Work) -> None:
        """Does nothing while that same errand is still running."""
        if not self._stopped and (name, subject) not in self._running:
            self._running[name, subject] = asyncio.create_task(self._run(name, subject, work), name=name)

    async def keep(self) -> None:
        """Waits for ever. Cancelling it cancels every errand."""
        try:
            await asyncio.Future()
        finally:
            self._stopped = True
            tasks = list(self._running.values())
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _run(self, name: str, subject: Hashable, work: Work) -> None:
        try:
            await work()
        except Exception as error:
            report(f"{name} {subject}", error)
        finally:
            del self._running[name, subject]
