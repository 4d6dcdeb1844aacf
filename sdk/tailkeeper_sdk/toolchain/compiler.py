"""Builds one crate. The same source and ids give the same bytes, in any folder and for any user."""

import hashlib
import os
import re
import shutil
import subprocess
import tomllib
from pathlib import Path

from filelock import FileLock
from solders.pubkey import Pubkey

from tailkeeper_sdk.bundled import WORKSPACE
from tailkeeper_sdk.errors import BadInput, TailkeeperError
from tailkeeper_sdk.toolchain import install

TARGET = "bpfel-solana"
TARGET_SPEC = Path(__file__).with_name(f"{TARGET}.json")
RECIPE = (TARGET_SPEC, TARGET_SPEC.with_name("builtins.ll"))
_SOFT_MATHS = "multi3 adddf3 subdf3 muldf3 divdf3 floatundidf fixunsdfdi gedf2 gtdf2 eqdf2 nedf2"
_LLVM_ARGUMENTS = [
    "-bpf-stack-size=4096",
    "--bpf-max-stores-per-memfunc=5",
    "--expand-div-rem-bits=64",  # 128-bit division inline, for the reason given in builtins.ll
    *(f"--disable-{lacking}" for lacking in ("gotox", "gotol", "ldsx", "movsx", "bswap", "sdiv-smod")),
]
# Given for every crate, about a flag of ours.
FLAG_WARNING = re.compile(r"warning: unstable feature specified for `-Ctarget-feature`.*?\n\n", re.DOTALL)


class BuildFailed(TailkeeperError):
    """The message is the compiler's."""


def flags(recipe: Path) -> list[str]:
    """`recipe` is the folder in which the compiler sees `RECIPE`'s files."""
    return [
        # The target borrows zkvm's std, which needs no operating system. xtensa only gives std an alignment.
        '--cfg=target_os="solana"',
        '--cfg=target_arch="xtensa"',
        '--cfg=target_feature="static-syscalls"',
        "-Aexplicit_builtin_cfgs_in_flags",
        "-Zunstable-options",
        "-Cpanic=immediate-abort",
        "-Clinker=sbpf-linker",
        "-Ctarget-cpu=v4",
        "-Ctarget-feature=+allows-misaligned-mem-access",
        "-Clink-arg=--arch=v3",
        "-Clink-arg=-O2",  # LLVM 23 has no level for size. It follows the mark on each function instead.
        f"-Clink-arg={recipe / 'builtins.ll'}",
        "-Clink-arg=--export=" + ",".join(f"__{name}" for name in _SOFT_MATHS.split()),
        *(f"-Clink-arg=--llvm-args={argument}" for argument in _LLVM_ARGUMENTS),
    ]


def build(crate: Path, *, script_id: Pubkey | None = None, companion_id: Pubkey | None = None) -> bytes:
    """Compiles the Cargo.toml and src/ in `crate`. An id that is not given is the local chain's.

    They are copied beside `agent-script`, into a workspace with our lock file and profile, so that
    nothing around them reaches the binary and every build shares what is already compiled.
    """
    name = _package_name(crate)
    install.require_supported_system()
    ids = {"SCRIPT_PROGRAM_ID": script_id, "COMPANION_PROGRAM_ID": companion_id}
    environment = {key: value for key, value in _environment().items() if key not in ids}
    environment |= {key: str(value) for key, value in ids.items() if value}
    stage = install.home() / "workspace"
    with FileLock(install.home() / "workspace.lock"):
        lay_out(stage, crate, name)
        _cargo(["fetch"], stage, environment)
        recipe = _cached_recipe()
        environment["CARGO_ENCODED_RUSTFLAGS"] = "\x1f".join(flags(recipe) + _path_flags())
        target = [f"--target={recipe / TARGET}.json", "-Zjson-target-spec", "-Zbuild-std=std,panic_abort"]
        binary = stage / "target" / TARGET / "release" / f"lib{name.replace('-', '_')}.so"
        binary.unlink(missing_ok=True)
        _cargo(["build", "--release", f"--package={name}", *target], stage, environment)
        if not binary.exists():
            raise BadInput(f'{crate / "Cargo.toml"} makes no program: [lib] needs crate-type = ["cdylib"]')
        return binary.read_bytes()


def _cached_recipe() -> Path:
    """Cargo compiles everything again when its path changes, as it would with each install of Tailkeeper."""
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in RECIPE)).hexdigest()
    folder = install.home() / f"recipe-{digest[:12]}"
    _write_changed({folder / file.name: file.read_bytes() for file in RECIPE})
    return folder


def _package_name(crate: Path) -> str:
    manifest = crate / "Cargo.toml"
    try:
        package = tomllib.loads(manifest.read_text("utf-8-sig")).get("package")
    except (OSError, ValueError) as error:
        raise BadInput(f"cannot read {manifest}: {error}") from None
    name = package.get("name") if isinstance(package, dict) else None
    if not isinstance(name, str) or not re.fullmatch(r"[\w-]+", name) or name == "agent-script":
        raise BadInput(f"{manifest} needs a package name of its own, in letters, digits, - and _")
    if not (crate / "src").is_dir():
        raise BadInput(f"{crate} has no src folder")
    return name


def _environment() -> dict[str, str]:
    environment = install.rust_environment()
    return environment | {
        "PATH": os.pathsep.join([str(install.linker() / "bin"), environment["PATH"]]),
        "LD_LIBRARY_PATH": str(install.llvm() / "lib"),
        "RUSTC_BOOTSTRAP": "1",
        "RUSTC_BOOTSTRAP_SYNTHETIC_TARGET": "1",
    }


def _path_flags() -> list[str]:
    """Anchor's errors hold the names of source files, which must not say where they were."""
    cargo_home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    registries = [f"--remap-path-prefix={folder}=" for folder in sorted(cargo_home.glob("registry/src/*"))]
    return [f"--remap-path-prefix={install.rust()}=", *registries]


def lay_out(stage: Path, crate: Path, name: str) -> None:
    crates = {"agent-script": WORKSPACE / "programs" / "agent-script", name: crate}
    manifest = re.sub(
        rb"(?m)^members = .*", b'members = ["programs/*"]', (WORKSPACE / "Cargo.toml").read_bytes()
    )
    files = {stage / "Cargo.toml": manifest, stage / "Cargo.lock": (WORKSPACE / "Cargo.lock").read_bytes()}
    for folder, source in crates.items():
        for path in (source / "Cargo.toml", *(source / "src").rglob("*")):
            if path.is_file():
                files[stage / "programs" / folder / path.relative_to(source)] = path.read_bytes()

    for staged in stage.glob("programs/*"):
        if {path for path in staged.rglob("*") if path.is_file()} - files.keys():
            shutil.rmtree(staged)
    _write_changed(files)


def _write_changed(files: dict[Path, bytes]) -> None:
    """Cargo goes by modification times."""
    for path, content in files.items():
        if not path.is_file() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


def _cargo(arguments: list[str], folder: Path, environment: dict[str, str]) -> None:
    command = ["cargo", "--quiet", *arguments]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise BuildFailed(FLAG_WARNING.sub("", done.stderr).strip())
