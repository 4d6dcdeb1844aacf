"""Runs a shell script under bubblewrap, with no network and only the files and variables that it is given."""

import re
import shutil
import subprocess
import threading
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, NamedTuple

from tailkeeper_sdk.errors import TailkeeperError

WORK = "/work"
"""The only place that it can write, which is in memory."""

_ISOLATION = "--unshare-all --unshare-user --disable-userns --cap-drop ALL --die-with-parent --new-session"
_MIB = 1 << 20


class NoSandbox(TailkeeperError):
    def __init__(self, why: str) -> None:
        super().__init__(f"a stranger's code is built only in a sandbox, and {why}")


class OverLimit(TailkeeperError):
    def __init__(self, reason: str, log: str) -> None:
        super().__init__(f"the script was stopped: {reason}")
        self.reason, self.log = reason, log


class Limits(NamedTuple):
    seconds: float = 300
    memory_mib: int = 3072
    """For each process."""
    disk_mib: int = 1024
    log_bytes: int = 64 * 1024
    result_bytes: int = _MIB


class Done(NamedTuple):
    succeeded: bool
    result: bytes
    """Its standard output."""
    log: str


def require_sandbox() -> None:
    done = run("true", mounts=[], environment={}, limits=Limits())
    if not done.succeeded:
        raise NoSandbox(f"bubblewrap 0.8 or later does not work here: {done.log[:200]}")


def readable(files: Mapping[str, Path]) -> list[str]:
    """Mounts, by where each is seen from inside."""
    return [word for inside, outside in files.items() for word in ("--ro-bind", str(outside), inside)]


def libraries_of(programs: Iterable[Path]) -> dict[str, Path]:
    """The system's shared libraries that they load."""
    listed = subprocess.run(["ldd", *programs], env={}, capture_output=True, text=True, check=False).stdout
    return {path: Path(path) for path in re.findall(r"\s(/(?:usr/)?lib\S+) \(0x", listed)}


def run(script: str, *, mounts: Sequence[str], environment: Mapping[str, str], limits: Limits) -> Done:
    """Beside `mounts` it has `sh`, `cp` and `cat`."""
    if not (bubblewrap := shutil.which("bwrap")):
        raise NoSandbox("bubblewrap is not installed")
    tools = {f"/tools/{name}": Path("/bin", name) for name in ("sh", "cp", "cat")}
    command = [
        *(bubblewrap, *_ISOLATION.split(), "--hostname", "sandbox"),
        *readable(tools | libraries_of(tools.values())),
        *("--dev-bind", "/dev/null", "/dev/null"),
        *("--size", str(limits.disk_mib * _MIB), "--tmpfs", WORK),
        *mounts,
        *("--remount-ro", "/", "--chdir", WORK),
        *("/tools/sh", "-ec", f"echo >&2; ulimit -c 0; ulimit -v {limits.memory_mib * 1024}; {script}"),
    ]
    variables = {**environment, "PATH": f"{environment.get('PATH', '/tools')}:/tools", "TMPDIR": WORK}
    return _supervised(command, variables, limits)


def _supervised(command: list[str], environment: dict[str, str], limits: Limits) -> Done:
    stopped_for: list[str] = []
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}

    def stop(reason: str) -> None:
        # Everything inside dies with it.
        stopped_for.append(reason)
        process.kill()

    def read(pipe: IO[bytes] | None, most: int, what: str) -> bytes:
        assert pipe
        if len(content := pipe.read(most + 1)) > most:
            stop(f"its {what} went over {most:,} bytes")
        return content[:most]

    timer = threading.Timer(limits.seconds, stop, [f"it took over {limits.seconds:g} s"])
    with subprocess.Popen(command, env=environment, **pipes) as process, ThreadPoolExecutor(1) as thread:  # type: ignore[call-overload]
        try:
            # Killed before the script's first line, bubblewrap would leave a child that holds our pipes.
            process.stderr.peek(1)
            timer.start()
            result = thread.submit(read, process.stdout, limits.result_bytes, "result")
            log = (
                read(process.stderr, limits.log_bytes, "log")
                .replace(b"\0", b"")
                .decode(errors="replace")
                .strip()
            )
            process.wait()
        finally:
            timer.cancel()
            process.kill()
    if stopped_for:
        raise OverLimit(stopped_for[0], log)
    return Done(process.returncode == 0, result.result(), log)
