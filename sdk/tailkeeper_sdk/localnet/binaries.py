"""pump.fun's compiled programs, taken from its own crate on first use and kept in the user's cache."""

import hashlib
import os
import subprocess
import tarfile
import tempfile
from pathlib import Path

import platformdirs
from solders.pubkey import Pubkey

from tailkeeper_sdk.errors import TailkeeperError
from tailkeeper_sdk.pump.addresses import FEE_PROGRAM, PUMP_PROGRAM, SWAP_PROGRAM

_NAME, _VERSION = "pump-rust-client", "0.5.0"
_CRATE = f"{_NAME}-{_VERSION}"
_CRATE_SHA256 = "95693f12f465bbd223056a750794aa9fb88b19268ef288fe19ca0be0b903a8a7"
_PROGRAMS = {
    PUMP_PROGRAM: ("pump.so", "aa7b9ec411e08bdcf6941a986075ebceaac9087d1f859f263f766349fdaaabc3"),
    SWAP_PROGRAM: ("pump_amm.so", "0f7963aa07aadab8a2846382d92ccde87669a7efd81223c9639933c07eccd054"),
    FEE_PROGRAM: ("pump_fees.so", "5b6ceda57863f0dcc3e0e3623052f8342c2c81883379699e71d7ed5383cb3dcf"),
}


class CrateUnavailable(TailkeeperError):
    """pump.fun's programs could not be fetched."""


def programs_folder() -> Path:
    folder = platformdirs.user_cache_path("tailkeeper") / _CRATE
    if not all(_has_hash(folder / name, digest) for name, digest in _PROGRAMS.values()):
        _fetch(folder)
    return folder


def pump_programs() -> dict[Pubkey, bytes]:
    folder = programs_folder()
    return {program: (folder / name).read_bytes() for program, (name, _) in _PROGRAMS.items()}


def _has_hash(path: Path, digest: str) -> bool:
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == digest


def _fetch(folder: Path) -> None:
    """Each file arrives by a rename, so two processes may do this at once."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch, tarfile.open(_download(Path(scratch))) as crate:
        for name, _ in _PROGRAMS.values():
            member = crate.extractfile(f"{_CRATE}/artifacts/{name}")
            assert member is not None
            Path(scratch, name).write_bytes(member.read())
            Path(scratch, name).replace(folder / name)


def _download(scratch: Path) -> Path:
    """`cargo info` downloads one crate, without its dependencies, from whichever registry cargo uses."""
    from tailkeeper_sdk import toolchain  # slow to import, and needed once

    cargo = toolchain.cargo()
    env = os.environ | {
        "PATH": os.pathsep.join([str(cargo.parent), *os.get_exec_path()])
    }  # it runs its rustc
    command = [str(cargo), "info", "--quiet", f"{_NAME}@{_VERSION}"]
    done = subprocess.run(command, cwd=scratch, env=env, capture_output=True, text=True, check=False)
    if done.returncode:
        raise CrateUnavailable(f"cargo could not fetch {_CRATE}: {done.stderr.strip()}")
    home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    for path in home.glob(f"registry/cache/*/{_CRATE}.crate"):
        if _has_hash(path, _CRATE_SHA256):
            return path
    raise CrateUnavailable(f"the {_CRATE} that cargo fetched does not have the expected SHA-256")
