"""One job: builds a source in the sandbox, tries the binary on a chain in memory, and prints the outcome."""

import os
import signal
import sys
import threading

import msgspec

from tailkeeper.building.bench import Subject
from tailkeeper.building.trials import gather
from tailkeeper.workshop.job import KEEPERS_FAULT, Job, Outcome
from tailkeeper.workshop.reading import read
from tailkeeper_sdk.errors import TailkeeperError
from tailkeeper_sdk.keys import address
from tailkeeper_sdk.source import Source
from tailkeeper_sdk.toolchain import BuildFailed
from tailkeeper_sdk.toolchain.sandboxed import Built, build_sandboxed


def work(job: Job) -> Outcome:
    source, script, program = Source.of(job.name, job.files), address(job.script), address(job.program)
    try:
        binary, log = (
            Built(job.binary, "")
            if job.binary
            else build_sandboxed(source, script_id=script, companion_id=program, limits=job.limits)
        )
        evidence = gather(Subject(binary, script, source.declarations, program, job.program_binary))
    except BuildFailed as failure:
        return Outcome(str(failure) or "The compiler failed, and said nothing.")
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
