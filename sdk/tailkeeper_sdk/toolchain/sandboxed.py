"""Builds a stranger's source in the sandbox. The bytes are those that `build` gives.

The sandbox holds the compilers, our locked crates, and a copy of those crates compiled, which each build
throws away. So no build can leave anything for the next.
"""

import hashlib
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock
from rich.console import Console
from solders.pubkey import Pubkey

from tailkeeper_sdk.bundled import STARTER, WORKSPACE
from tailkeeper_sdk.source import Source
from tailkeeper_sdk.toolchain import compiler, install, sandbox
from tailkeeper_sdk.toolchain.compiler import BuildFailed
from tailkeeper_sdk.toolchain.install import ToolchainUnavailable
from tailkeeper_sdk.toolchain.sandbox import WORK, Limits, OverLimit

FLAGS = [
    *compiler.flags(Path("/recipe")),
    "--remap-path-prefix=/sysroot=",
    "--remap-path-prefix=/crates=",
]
_ENVIRONMENT = {
    "PATH": "/sysroot/bin:/linker/bin:/usr/bin",
    "LD_LIBRARY_PATH": "/llvm/lib:/sysroot/lib",
    "CARGO": "/sysroot/bin/cargo",
    "CARGO_HOME": f"{WORK}/cargo",
    "CARGO_ENCODED_RUSTFLAGS": "\x1f".join(FLAGS),
    "MALLOC_ARENA_MAX": "2",  # the cap on memory counts what is only reserved
    "RUSTC_BOOTSTRAP": "1",
    "RUSTC_BOOTSTRAP_SYNTHETIC_TARGET": "1",
}
_CARGO = (
    "cargo build --quiet --offline --release --lib --jobs=2"
    f" --target=/recipe/{compiler.TARGET}.json -Zjson-target-spec -Zbuild-std=std,panic_abort"
    """ '--config=source.crates-io.replace-with="locked"' '--config=source.locked.directory="/crates"'"""
)
_OUT_OF_MEMORY = re.compile(r"memory allocation of|out of memory|more memory than available|std::bad_alloc")
_USUAL_LIMITS = Limits()


class Built(NamedTuple):
    binary: bytes
    log: str
    """The compiler's warnings."""


def build_sandboxed(
    source: Source, *, script_id: Pubkey, companion_id: Pubkey, limits: Limits = _USUAL_LIMITS
) -> Built:
    install.require_supported_system()
    sandbox.require_sandbox()
    kit = _kit()
    binary = f"target/{compiler.TARGET}/release/lib{source.name.replace('-', '_')}.so"
    ids = {"SCRIPT_PROGRAM_ID": str(script_id), "COMPANION_PROGRAM_ID": str(companion_id)}
    with tempfile.TemporaryDirectory() as scratch:
        # By its folder, since its name may also be a locked crate's.
        build = f"{_CARGO} --manifest-path=programs/{source.name}/Cargo.toml"
        files = {"/source": _workspace(source, Path(scratch)), "/compiled": kit / "target"}
        try:
            done = sandbox.run(
                f"cp -R /source/. .; cp -Rp /compiled target; {build} >&2; cat {binary}",
                mounts=sandbox.readable(_compilers(kit) | files),
                environment=_ENVIRONMENT | ids,
                limits=limits,
            )
        except OverLimit as stopped:
            raise BuildFailed(_tidied(f"{stopped.log}\n\nThe build was stopped: {stopped.reason}.")) from None
    log = _tidied(done.log)
    if done.succeeded:
        return Built(done.result, log)
    if _OUT_OF_MEMORY.search(log):
        log += f"\n\nThe build was stopped: it needed over {limits.memory_mib:,} MiB of memory."
    raise BuildFailed(log)


def _tidied(log: str) -> str:
    return compiler.FLAG_WARNING.sub("", log + "\n\n").strip()


def _workspace(source: Source, scratch: Path) -> Path:
    source.write(scratch / "crate")
    compiler.lay_out(scratch / "workspace", scratch / "crate", source.name)
    return scratch / "workspace"


def _compilers(kit: Path) -> dict[str, Path]:
    rust, llvm, linker = install.rust(), install.llvm(), install.linker()
    programs = [
        rust / "bin/cargo",
        rust / "bin/rustc",
        linker / "bin/sbpf-linker",
        llvm / "lib/libLLVM.so.23.1",
    ]
    return {
        "/sysroot/bin": rust / "bin",
        "/sysroot/lib": rust / "lib",
        "/llvm/lib": llvm / "lib",
        "/linker/bin": linker / "bin",
        "/crates": kit / "crates",
        **{f"/recipe/{file.name}": file for file in compiler.RECIPE},
        **sandbox.libraries_of(programs),
    }


def _kit() -> Path:
    """The locked crates, and a target folder in which they are compiled. Made once, from our own code."""
    locked = re.findall(r'checksum = "(\w+)"', (WORKSPACE / "Cargo.lock").read_text())
    recipe = [install.RUST, *locked, *FLAGS, compiler.TARGET_SPEC.read_text()]
    kit = install.home() / f"sandbox-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:12]}"
    install.home().mkdir(parents=True, exist_ok=True)
    with FileLock(f"{kit}.lock"):
        if not (kit / ".ready").exists():
            Console(stderr=True).print(f"Compiling the locked crates in {kit}", markup=False, highlight=False)
            shutil.rmtree(kit, ignore_errors=True)
            with tempfile.TemporaryDirectory() as scratch:
                workspace = _workspace(Source.bundled(STARTER), Path(scratch))
                _vendor(workspace, kit / "crates")
                _precompile(workspace, kit)
            (kit / ".ready").touch()
    return kit


def _vendor(workspace: Path, crates: Path) -> None:
    library = install.rust() / "lib/rustlib/src/rust/library/Cargo.toml"
    command = [
        "cargo",
        "vendor",
        "--quiet",
        "--respect-source-config",
        "--versioned-dirs",
        f"--sync={library}",
        str(crates),
    ]
    environment = install.rust_environment() | {"RUSTC_BOOTSTRAP": "1"}
    done = subprocess.run(
        command, cwd=workspace, env=environment, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise ToolchainUnavailable(f"cargo could not fetch the locked crates:\n{done.stderr.strip()}")


def _precompile(workspace: Path, kit: Path) -> None:
    """At the paths that later builds use. This one alone sees the system's linker, for the crates' macros."""
    (kit / "target").mkdir()
    system = {
        path: Path(path) for path in ("/usr", "/lib", "/lib64", "/etc/alternatives") if Path(path).exists()
    }
    done = sandbox.run(
        f"cp -R /source/. .; {_CARGO} --package={STARTER.name}",
        mounts=[
            *sandbox.readable(_compilers(kit) | system | {"/source": workspace}),
            *("--bind", str(kit / "target"), f"{WORK}/target", "--proc", "/proc"),
        ],
        environment=_ENVIRONMENT,
        limits=Limits(seconds=1800, memory_mib=8192),
    )
    if not done.succeeded:
        raise ToolchainUnavailable(f"the locked crates did not compile in the sandbox:\n{_tidied(done.log)}")
