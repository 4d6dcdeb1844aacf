"""Installs the toolchain's three parts into the user's cache, by package name."""

import asyncio
import os
import platform
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import platformdirs
from filelock import FileLock
from rich.console import Console

from tailkeeper_sdk.errors import TailkeeperError

RUST = "1.96.0"
LLVM = "23.1.3"
LINKER = "0.2.6"

_RANDOM_KEYS = "lib/rustlib/src/rust/library/std/src/hash/random.rs"
_NEW_RANDOM_KEYS = "pub fn new() -> RandomState {"
_FIXED_KEYS = ' if cfg!(target_os = "solana") { return RandomState { k0: 0, k1: 0 }; }'


class ToolchainUnavailable(TailkeeperError):
    """The toolchain does not serve this system, or could not be installed."""


def home() -> Path:
    return platformdirs.user_cache_path("tailkeeper") / "toolchain"


def cargo() -> Path:
    """The user's own cargo, or else ours."""
    found = shutil.which("cargo")
    return Path(found) if found else rust() / "bin" / "cargo"


def require_supported_system() -> None:
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise ToolchainUnavailable(
            "the toolchain serves only Linux on x86-64: build with `anchor build` instead"
        )
    if not shutil.which("cc"):
        raise ToolchainUnavailable("Rust needs a C linker named cc: install gcc or clang")


def rust() -> Path:
    def install(prefix: Path) -> None:
        # Its other dependencies are a C compiler, and the system's serves.
        _from_conda(prefix, [f"rust=={RUST}", f"rust-src=={RUST}"], only="rust")
        # A program has no writable statics, in which HashMap would keep its random keys.
        source = prefix / _RANDOM_KEYS
        source.write_text(source.read_text().replace(_NEW_RANDOM_KEYS, _NEW_RANDOM_KEYS + _FIXED_KEYS))

    return _part(f"rust-{RUST}", install)


def llvm() -> Path:
    return _part(f"llvm-{LLVM}", lambda prefix: _from_conda(prefix, [f"libllvm23=={LLVM}"]))


def linker() -> Path:
    def install(prefix: Path) -> None:
        command = ["cargo", "install", "--quiet", "--locked", f"sbpf-linker@{LINKER}", "--root", str(prefix)]
        # Its work is LLVM's, so optimising it would double the install and gain little.
        environment = rust_environment() | {"CARGO_PROFILE_RELEASE_OPT_LEVEL": "0"}
        with Console(stderr=True).status("Compiling sbpf-linker"):
            done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        if done.returncode:
            raise ToolchainUnavailable(f"cargo could not install sbpf-linker:\n{done.stderr.strip()}")

    return _part(f"sbpf-linker-{LINKER}", install)


def rust_environment() -> dict[str, str]:
    """Our Rust comes first. Of the user's settings, those that could change a binary are left out."""
    ours = ("RUST", "CARGO_BUILD_", "CARGO_PROFILE_", "CARGO_TARGET_", "CARGO_ENCODED_", "CARGO_INCREMENTAL")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    return kept | {"PATH": os.pathsep.join([str(rust() / "bin"), *os.get_exec_path()])}


def _part(name: str, install: Callable[[Path], None]) -> Path:
    prefix = home() / name
    ready = prefix / ".ready"
    home().mkdir(parents=True, exist_ok=True)
    with FileLock(home() / f"{name}.lock"):
        if not ready.exists():
            Console(stderr=True).print(f"Installing {name} in {home()}", markup=False, highlight=False)
            shutil.rmtree(prefix, ignore_errors=True)
            install(prefix)
            ready.touch()
    return prefix


def _from_conda(prefix: Path, specs: list[str], only: str = "") -> None:
    """Installs those of the packages and their dependencies whose names start with `only`."""
    import rattler

    async def fetch(cache: Path) -> None:
        gateway = rattler.Gateway(cache_dir=cache / "index")
        system = rattler.VirtualPackage.detect()
        solved = await rattler.solve(["conda-forge"], specs, gateway=gateway, virtual_packages=system)
        wanted = [record for record in solved if record.name.normalized.startswith(only)]
        await rattler.install(wanted, prefix, cache_dir=cache / "packages", execute_link_scripts=False)

    # In a thread of its own, because the caller may be inside an event loop.
    with tempfile.TemporaryDirectory(dir=home()) as cache, ThreadPoolExecutor(1) as thread:
        try:
            thread.submit(asyncio.run, fetch(Path(cache))).result()
        except Exception as error:  # rattler's errors share no base class
            raise ToolchainUnavailable(f"could not install {specs[0]} from conda-forge: {error}") from error
