"""An event loop whose time jumps to the next timer, and the processes that share it."""

import asyncio
import heapq
import random
from contextvars import Context, ContextVar

EPOCH = 1_800_000_000
CURRENT = ContextVar("process", default=None)


class Killed(BaseException):
    """Unwinds the write in the middle of which a process died."""


class Process:
    """Every task and callback that descends from `start`."""

    def __init__(self, name):
        self.name = name
        self.tasks = {}
        self.death = asyncio.get_running_loop().create_future()
        self.held = None  # while it is frozen, the callbacks that are due

    @property
    def alive(self):
        return not self.death.done()

    def start(self, work):
        context = Context()
        context.run(CURRENT.set, self)
        return context.run(asyncio.create_task, work)

    def freeze(self):
        if self.held is None:
            self.held = []

    def thaw(self):
        held, self.held = self.held or [], None
        asyncio.get_running_loop()._ready.extend(held)

    def kill(self):
        """Its tasks still unwind, but the disk and the network are closed to them from now on."""
        if self.alive:
            self.death.set_result(None)
        self.thaw()
        for task in self.tasks:
            task.cancel()

    async def reap(self):
        while self.tasks:
            self.kill()
            await asyncio.sleep(0.001)


def outside(work):
    """Starts a task that belongs to no process."""
    return Context().run(asyncio.create_task, work)


class VirtualLoop(asyncio.BaseEventLoop):
    """It has no selector, so nothing on it can reach a socket, and no thread."""

    def __init__(self, seed, now=0.0):
        super().__init__()
        self._now = now
        self._jitter = random.Random(f"threads {seed}")
        self.skew = 0.0
        """How far the keepers' wall clock is from the truth."""

    def time(self):
        return self._now

    def wall(self):
        return EPOCH + self._now + (self.skew if CURRENT.get() else 0)

    def create_task(self, coro, **options):
        task = super().create_task(coro, **options)
        if process := CURRENT.get():
            process.tasks[task] = None
            task.add_done_callback(process.tasks.pop)
        return task

    async def getaddrinfo(self, *_, **__):
        raise AssertionError("the simulation has no network")

    create_connection = getaddrinfo

    def run_in_executor(self, executor, func, *args):
        """A thread's job runs in one piece, a few milliseconds later."""
        future, process = self.create_future(), CURRENT.get()

        def run():
            try:
                if process and not process.alive:
                    raise Killed
                settle, outcome = future.set_result, func(*args)
            except Killed:
                settle, outcome = future.cancel, None
            except Exception as error:
                settle, outcome = future.set_exception, error
            if not future.done():
                settle(outcome)

        self.call_later(self._jitter.random() * 0.01, run)
        return future

    def _write_to_self(self):
        pass

    def _timer_handle_cancelled(self, handle):
        pass

    def _run_once(self):
        ready = self._ready
        if not ready:
            timer = heapq.heappop(self._scheduled)
            if timer._cancelled:
                return
            # Time always moves a little, as it does for code that waits until a moment has passed.
            self._now = max(self._now, timer._when) + 1e-6
            ready.append(timer)
        while ready:
            handle = ready.popleft()
            process = handle._context.get(CURRENT)
            if process and process.held is not None:
                process.held.append(handle)
            elif not handle._cancelled:
                handle._run()
