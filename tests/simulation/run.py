"""One run: the real keeper among the simulated parts, from the prepared world to the verdict."""

import asyncio
import gc
import logging
import math
import random
import shutil
import tempfile
import traceback
from collections import Counter, deque
from contextlib import ExitStack, closing, contextmanager, nullcontext
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

import httpx

from tailkeeper.keystore import keystore
from tailkeeper_sdk.localnet import binaries
from tests.simulation import invariants
from tests.simulation.disk import FULL, faulty_disk, warm_engine
from tests.simulation.gateway import Gateway
from tests.simulation.host import Host, setup_for
from tests.simulation.loop import Killed, VirtualLoop
from tests.simulation.model import ChatServer
from tests.simulation.node import Node
from tests.simulation.peers import shared_store
from tests.simulation.people import Dev, Whale
from tests.simulation.sockets import Sockets
from tests.simulation.weather import Weather
from tests.simulation.world import prepare

_MOST_LINES = 200  # of the log, in a minute
_PATCHES = {
    "tailkeeper_sdk.localnet.chain._FINALITY_S": 13,  # as on mainnet
    "tailkeeper.market.closer.LEAST_PROMISE": 0,  # every launch gets the closer look
    # The rest only spare the processor: idle polls come less often, and costly answers are kept.
    "tailkeeper.desks.service.TICK_S": 4,
    "tailkeeper.trading.inflows.CHECK_S": 30,
    "tailkeeper.trading.selling.CHECK_S": 10,
    "tailkeeper.workshop.service._LOOK_S": 3_600,
    "tailkeeper_sdk.rpc.logs._RETRY_S": 60,
    "tailkeeper.store.sqlite.create_engine": warm_engine,
    "tailkeeper.keystore.keystore._wrapper": cache(keystore._wrapper),
    "tailkeeper_sdk.localnet.genesis.pump_programs": cache(binaries.pump_programs),
}


@contextmanager
def virtual(seed, now=0.0):
    """Gives the function that runs a coroutine on virtual time."""
    loop = VirtualLoop(seed, now)
    random.seed(seed)
    with closing(loop), ExitStack() as stack:
        for target, value in (_PATCHES | {"time.time": loop.wall, "time.monotonic": loop.time}).items():
            stack.enter_context(patch(target, value))
        yield loop.run_until_complete
        loop.run_until_complete(_wind_up())


async def _wind_up():
    while tasks := asyncio.all_tasks() - {asyncio.current_task()}:
        for task in tasks:
            task.cancel()
        await asyncio.sleep(0.001)
    await asyncio.get_running_loop().shutdown_asyncgens()


@contextmanager
def prepared(*, verbose=False):
    """Gives `play(seed, story)`, which returns the finished `Run`."""
    with tempfile.TemporaryDirectory(prefix="tailkeeper-simulation-") as scratch:
        origin = Path(scratch, "origin")
        with virtual(0) as run_virtually:
            world = run_virtually(prepare(origin))

        def play(seed, story):
            with tempfile.TemporaryDirectory(dir=scratch) as place, virtual(seed, 10.0) as run_virtually:
                folder = shutil.copytree(origin, Path(place, "data"))
                copy = world.copy(Path(place, "chain.sqlite"))
                with closing(copy.database):
                    run = Run(seed, copy, folder, verbose)
                    try:
                        run_virtually(run.play(story))
                    except Exception:
                        run.broken["it can be judged"] = traceback.format_exc()
                    return run

        gc.freeze()
        with closing(world.database):
            yield play


class Run(logging.Handler):
    def __init__(self, seed, world, folder, verbose):
        super().__init__()
        self.seed, self.world, self.folder, self._verbose = seed, world, folder, verbose
        self.broken = {}
        """By invariant, the first breach of it."""
        self.weather = Weather(seed)
        self.sockets = Sockets(world, self.weather)
        self.whale = Whale(seed, world, self.weather, self.sockets)
        self.node = Node(world, self.weather, self.whale.front_run)
        self.shared = seed % 10 == 9
        self.setup = setup_for(
            folder, with_model=seed % 4 == 3, closer_look=seed % 4 == 1, shared=self.shared
        )
        self.hosts = [Host(f"keeper {name}", self) for name in ("AB" if self.shared else "A")]
        self.dev = Dev(seed, world, self.hosts)
        self.done = Counter()
        """What the keeper got done, by the chain's account."""
        self.fair_from = math.inf
        """The chain's time from which every action must be spent."""
        self._people = []
        self._logged = deque(maxlen=_MOST_LINES)

    def say(self, text):
        if self._verbose:
            print(f"{asyncio.get_running_loop().time():9.2f}  {text}")

    def broke(self, invariant, how):
        self.say(f"BROKEN: {invariant}: {how}")
        self.broken.setdefault(invariant, how)

    def emit(self, record):
        self._logged.append(now := asyncio.get_running_loop().time())
        if len(self._logged) == _MOST_LINES and now - self._logged[0] < 60:
            self.broke("it does not spin", f"{_MOST_LINES} lines in a minute, such as {record.getMessage()}")
        error = record.exc_info and record.exc_info[1]
        if error and FULL not in str(error) and not isinstance(error, Killed):
            self.broke("every error is an expected one", self.format(record))
        elif self._verbose and "market feed is disconnected (Timeout" not in record.getMessage():
            self.say(f"    {record.getMessage().splitlines()[0]}")

    async def play(self, story):
        gateway, models = Gateway(self.weather, self.broke), {"all://localhost": ChatServer(self.weather)}
        client = partial(httpx.AsyncClient, transport=gateway, mounts=models, trust_env=False)
        with ExitStack() as stack:
            stack.enter_context(faulty_disk(self.weather))
            stack.enter_context(patch("tailkeeper_sdk.sockets.connect", self.sockets.connect))
            stack.enter_context(patch("tailkeeper.store.database.migrate", lambda _: None))  # up to date
            stack.enter_context(patch("httpx.AsyncClient", client))
            stack.enter_context(patch.object(logging.root, "handlers", [self]))
            with shared_store(self) if self.shared else nullcontext():
                await self._live(story)
            await invariants.check_history(self)

    async def _live(self, story):
        async with asyncio.TaskGroup() as self._group:
            supervisors = [self._group.create_task(host.supervise()) for host in self.hosts]
            await story(self)
            self.weather.trap = None
            await invariants.check_recovery(self)
            for task in supervisors:
                task.cancel()

    def open_market(self, *, trade_s, launch_s, dev_s):
        """With the mean seconds between trades of our coin, launches, and the dev's transfers."""
        lives = self.whale.trade(trade_s), self.whale.launch(launch_s), self.dev.live(dev_s)
        self._people = [self._group.create_task(life) for life in lives]

    def clear_up(self):
        self.weather.fair, self.fair_from = True, self.world.clock.now()

    def close_market(self):
        for task in self._people:
            task.cancel()
