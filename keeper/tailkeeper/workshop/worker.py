"""One job: builds a source and tries its binary, both in the sandbox, and prints the outcome."""

import os
import signal
import sys
import threading

import msgspec

from tailkeeper.workshop.confined import Request
from tailkeeper.workshop.job import KEEPERS_FAULT, Job, Outcome
from tailkeeper.workshop.reading import read
from tailkeeper_sdk.errors import TailkeeperError
from tailkeeper_sdk.keys import address
from tailkeeper_sdk.source import Source
from tailkeeper_sdk.toolchain import BuildFailed
from tailkeeper_sdk.toolchain.sandbox import OverLimit
from tailkeeper_sdk.toolchain.sandboxed import Built, build_sandboxed


def work(job: Job) -> Outcome:
    source, script, program = Source.of(job.name, job.files), address(job.script), address(job.program)
    try:
        binary, log = (
            Built(job.binary, "")
            if job.binary
            else build_sandboxed(source, script_id=script, companion_id=program, limits=job.limits)
        )
        trials = Request(job.name, job.files, binary, job.script, job.program, job.program_binary)
        # Our own scripts need no sandbox, so a demo shows their readings where there is none.
        evidence = trials.gather() if job.binary else trials.gather_confined(job.limits)
    except BuildFailed as failure:
        return Outcome(str(failure) or "The compiler failed, and said nothing.")
    except OverLimit as stopped:
        return Outcome(f"Its trials were stopped: {stopped.reason}.")
    except TailkeeperError as error:
        # These words may name the operator's folders or registries.
        print(f"workshop: {error}", file=sys.stderr)
        return Outcome(KEEPERS_FAULT)
    return Outcome(log, binary, read(source, binary, evidence))


def _end_with_the_keeper() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    os.nice(10)
    given = msgspec.json.decode(sys.stdin.buffer.readline(), type=Job)
    threading.Thread(target=_end_with_the_keeper, daemon=True).start()
    sys.stdout.buffer.write(msgspec.json.encode(work(given)))
