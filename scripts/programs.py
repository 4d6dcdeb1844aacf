"""Rebuilds the committed binaries and IDLs, checks that they are up to date, or lints the Rust."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tailkeeper_sdk import bundled, toolchain
from tailkeeper_sdk.errors import TailkeeperError
from tailkeeper_sdk.toolchain.install import rust_environment

ROOT = Path(__file__).resolve().parents[1]
SHIPPED = ROOT / "sdk" / "tailkeeper_sdk" / "bundled"


def cargo(*arguments: str | Path) -> None:
    # These flags override those that Anchor's IDL builder sets, so it shares compiled crates with clippy.
    environment = rust_environment() | {"CARGO_ENCODED_RUSTFLAGS": ""}
    subprocess.run(["cargo", *arguments], cwd=ROOT, env=environment, check=True)


def artifacts() -> Iterator[tuple[Path, bytes]]:
    """Each committed file, and what it should hold."""
    for program in (bundled.COMPANION, *bundled.EXAMPLES):
        yield SHIPPED / f"{program.name}.so", toolchain.build(program.source)
    for crate in (*sorted(ROOT.glob("tests/programs/rust/*")), ROOT / "benchmarks" / "plain-decide"):
        yield crate / f"{crate.name}.so", toolchain.build(crate)
    with tempfile.TemporaryDirectory() as scratch:
        # A script's errors are declared in the crate that it uses.
        for name, packages in (
            ("companion", []),
            *((each.name, ["--package=agent-script", f"--package={each.name}"]) for each in bundled.EXAMPLES),
        ):
            folder, stem = ROOT / "programs" / name, Path(scratch, name)
            cargo("run", "--quiet", "--locked", "--package=idl", folder, stem, "--lib", *packages)
        for idl in sorted(Path(scratch).iterdir()):
            yield SHIPPED / idl.name, idl.read_bytes()


def rebuild(*, check: bool) -> int:
    stale = 0
    for path, content in artifacts():
        same = path.is_file() and path.read_bytes() == content
        if not same and not check:
            path.write_bytes(content)
        verdict = "same" if same else "DIFFERS" if check else "written"
        print(f"{verdict:8}{len(content):>8,}  {path.relative_to(ROOT)}", flush=True)
        stale += check and not same
    return 1 if stale else 0


def lint() -> int:
    cargo("fmt", "--all", "--check")
    cargo("clippy", "--quiet", "--locked", "--workspace", "--", "--deny=warnings")
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--check", action="store_true", help="compare instead of writing")
    mode.add_argument("--lint", action="store_true", help="run rustfmt and clippy")
    arguments = parser.parse_args()
    try:
        return lint() if arguments.lint else rebuild(check=arguments.check)
    except (TailkeeperError, subprocess.CalledProcessError) as error:
        print(error, file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
