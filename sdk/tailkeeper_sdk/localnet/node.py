"""The local chain as a process: its parts wired together, and its ways of stopping."""

import asyncio
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from solders.pubkey import Pubkey

from tailkeeper_sdk.bundled import COMPANION, EXAMPLES
from tailkeeper_sdk.localnet.bank import Program
from tailkeeper_sdk.localnet.chain import Chain
from tailkeeper_sdk.localnet.genesis import ADMIN
from tailkeeper_sdk.localnet.market.play import play
from tailkeeper_sdk.localnet.server import HOST, Server, listen
from tailkeeper_sdk.localnet.store import open_store

_IDLE_SLOT_S = 0.1


@dataclass(frozen=True)
class Options:
    port: int
    data: Path | None
    speed: float
    market: bool
    seed: int
    tape: Path | None
    keep_slots: int | None
    blockhash_life_s: float
    programs: Mapping[Pubkey, Program]
    exit_with_stdin: bool


async def run(options: Options, on_ready: Callable[[str], None]) -> None:
    """Serves until a signal, or the end of standard input, says to stop. `on_ready` gets the address."""
    sys.setswitchinterval(0.0005)  # or each system call waits 5 ms for the thread that loads a tape
    with ExitStack() as stack:
        folder = options.data or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tailkeeper-")))
        chain = Chain(
            stack.enter_context(open_store(folder)),
            _bundled() | dict(options.programs),
            speed=options.speed,
            blockhash_life_s=options.blockhash_life_s,
            keep_slots=options.keep_slots,
        )
        listener, server = stack.enter_context(listen(options.port)), Server(chain)

        def stop(_: object = None) -> None:
            server.should_exit = True

        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop)
        if options.exit_with_stdin:
            threading.Thread(target=_after_stdin, args=(stop,), daemon=True).start()
        jobs = [asyncio.create_task(_tick(chain))]
        if options.market:
            jobs.append(asyncio.create_task(play(chain, options.seed, options.tape)))
        for job in jobs:
            job.add_done_callback(stop)  # they end only by failing
        on_ready(f"{HOST}:{listener.getsockname()[1]}")
        await server.serve([listener])
        for job in jobs:
            if not job.cancel():
                job.result()


def _bundled() -> dict[Pubkey, Program]:
    examples = {example.id: Program(example.binary) for example in EXAMPLES}
    return {COMPANION.id: Program(COMPANION.binary, ADMIN.pubkey()), **examples}


async def _tick(chain: Chain) -> None:
    while True:
        tip = chain.tip
        await asyncio.sleep(_IDLE_SLOT_S)
        if chain.tip is tip:
            chain.seal()


def _after_stdin(then: Callable[[], None]) -> None:
    while os.read(0, 4096):
        pass
    then()
