"""Hands a submission to a process of its own, so that the keeper goes on deciding."""

import asyncio
import os
import signal
import sys
from asyncio.subprocess import PIPE
from contextlib import suppress

import msgspec
from msgspec import Struct

from tailkeeper.settings import PREFIX
from tailkeeper_sdk.replies.workshop import Reading
from tailkeeper_sdk.toolchain.sandbox import Limits

_DEADLINE_S = 3600  # the first job installs the toolchain
KEEPERS_FAULT = "The keeper could not finish this, and its own log says why. Submit it again later."


class Job(Struct, frozen=True):
    name: str
    files: dict[str, str]
    script: str
    program: str
    program_binary: bytes
    """The companion as it is deployed."""
    limits: Limits
    binary: bytes | None
    """Of a script that ships with Tailkeeper, and needs no build."""


class Outcome(Struct, frozen=True):
    log: str
    binary: bytes | None = None
    reading: Reading | None = None


async def run(job: Job) -> Outcome:
    """The worker gets none of the keeper's settings. It ends when its input closes, however we die."""
    environment = {name: value for name, value in os.environ.items() if not name.upper().startswith(PREFIX)}
    worker = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "tailkeeper.workshop.worker"),
        stdin=PIPE,
        stdout=PIPE,
        env=environment,
        start_new_session=True,
    )
    assert worker.stdin
    assert worker.stdout
    try:
        async with asyncio.timeout(_DEADLINE_S):
            worker.stdin.write(msgspec.json.encode(job) + b"\n")
            outcome = msgspec.json.decode(await worker.stdout.read(), type=Outcome)
    except (TimeoutError, msgspec.DecodeError):
        outcome = Outcome(KEEPERS_FAULT)
    finally:
        if worker.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(worker.pid, signal.SIGKILL)
        worker.stdin.close()
        await worker.wait()
    return outcome
