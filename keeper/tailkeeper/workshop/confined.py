"""Tries a stranger's binary inside the sandbox, in case it can break out of Solana's virtual machine."""

import os
import shlex
import sys
import sysconfig
import tempfile
from pathlib import Path

import msgspec
from msgspec import Struct

from tailkeeper.building.bench import Subject
from tailkeeper.building.evidence import Evidence
from tailkeeper.building.trials import gather
from tailkeeper_sdk.errors import TailkeeperError
from tailkeeper_sdk.keys import address
from tailkeeper_sdk.localnet.binaries import programs_folder
from tailkeeper_sdk.source import Source
from tailkeeper_sdk.toolchain import sandbox
from tailkeeper_sdk.toolchain.sandbox import Limits

_REQUEST = "/request.json"
_CACHE = "/cache"
_SYSTEM_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64")
_EVIDENCE_BYTES = 4 << 20


class Request(Struct, frozen=True):
    name: str
    files: dict[str, str]
    binary: bytes
    script: str
    program: str
    program_binary: bytes

    def gather(self) -> Evidence:
        declarations = Source.of(self.name, self.files).declarations
        script, program = address(self.script), address(self.program)
        return gather(Subject(self.binary, script, declarations, program, self.program_binary))

    def gather_confined(self, limits: Limits) -> Evidence:
        """It sees Python, the folders that Python imports from, and pump.fun's programs."""
        python, pump = Path(sys.executable).resolve(), programs_folder()
        needed = (str(python), sysconfig.get_config_var("LIBDIR"), *_SYSTEM_LIBRARIES, *sys.path)
        files = {path: Path(path) for path in sorted(needed) if path and Path(path).exists()}
        with tempfile.NamedTemporaryFile() as request:
            Path(request.name).write_bytes(msgspec.json.encode(self))
            files |= {_REQUEST: Path(request.name), f"{_CACHE}/tailkeeper/{pump.name}": pump}
            done = sandbox.run(
                shlex.join([str(python), "-PSm", __name__]),
                mounts=sandbox.readable(files),
                environment={
                    "PYTHONHOME": sys.base_prefix,
                    "PYTHONPATH": os.pathsep.join(sys.path),
                    # Without /proc, the loader cannot find a library that is named relative to Python.
                    "LD_LIBRARY_PATH": sysconfig.get_config_var("LIBDIR"),
                    "XDG_CACHE_HOME": _CACHE,
                },
                limits=limits._replace(result_bytes=_EVIDENCE_BYTES),
            )
        if not done.succeeded:
            raise TailkeeperError(f"the trials failed in the sandbox: {done.log[-2000:]!r}")
        return msgspec.json.decode(done.result, type=Evidence)


if __name__ == "__main__":
    given = msgspec.json.decode(Path(_REQUEST).read_bytes(), type=Request)
    sys.stdout.buffer.write(msgspec.json.encode(given.gather()))
