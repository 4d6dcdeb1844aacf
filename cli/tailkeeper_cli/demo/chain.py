"""The demo's local chain, in a process of its own because LiteSVM holds the GIL."""

import asyncio
import re
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from tailkeeper_sdk.errors import TailkeeperError

_STOP_S = 3


class ChainStopped(TailkeeperError):
    def __init__(self) -> None:
        super().__init__("the local chain stopped")


@asynccontextmanager
async def local_chain(*flags: object) -> AsyncIterator[Process]:
    """Starts `tailkeeper localnet`. It ends with this block, or with this process however that dies."""
    command = [sys.executable, "-m", "tailkeeper_cli", "localnet", "--exit-with-stdin", *map(str, flags)]
    # In a session of its own, so that Ctrl-C stops the keeper first and the chain second.
    process = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, start_new_session=True)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            process.terminate()
            try:
                await asyncio.wait_for(process.wait(), _STOP_S)
            except TimeoutError:
                process.kill()
        await process.wait()


async def address_of(chain: Process) -> str:
    """Its host and port, once it serves."""
    assert chain.stdout
    async for line in chain.stdout:
        if ready := re.match(rb"RPC http://(\S+)", line):
            return ready[1].decode()
    raise ChainStopped
