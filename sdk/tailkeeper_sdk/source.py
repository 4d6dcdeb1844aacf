"""A script's source as the Workshop takes it and publishes it, and the hash that an approval binds.

It is a name and some text files. There is no archive to unpack and no Cargo.toml of the builder's, so it
cannot hold a link, a build script or a dependency.
"""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import rfc8785

from tailkeeper_sdk.bundled import Program
from tailkeeper_sdk.declarations.project import KINDS, Declarations
from tailkeeper_sdk.errors import BadInput

VERSION = 1
MAX_FILES = 64
MAX_BYTES = 256 * 1024
HOOK = "hook"
"""The folder of a pair's other half, which is hashed and shown but never compiled."""

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,47}")
_DECLARATIONS = [kind.filename for kind in KINDS]
_SINGLE_FILES = [*_DECLARATIONS, f"{HOOK}/Cargo.toml"]
_RUST_FILE = re.compile(rf"({HOOK}/)?src(/[A-Za-z0-9_-]{{1,64}}){{1,6}}\.rs")
# With these, what a reviewer sees would not be what the compiler reads.
_MISLEADING = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def manifest(name: str) -> str:
    """The Cargo.toml that every script is compiled with."""
    return f"""\
[package]
name = "{name}"
version = "0.1.0"
edition = "2021"

[lib]
crate-type = ["cdylib"]

[features]
default = ["no-entrypoint", "no-log-ix-name"]
no-entrypoint = [] # agent-script declares a cheaper one
no-log-ix-name = []
idl-build = ["agent-script/idl-build"]

[dependencies]
agent-script = {{ path = "../agent-script" }}
anchor-lang = "=1.2.2"

[lints.rust]
unexpected_cfgs = "allow" # Anchor's macros test features that a script has no use for
"""


@dataclass(frozen=True)
class Source:
    """Make one with `of` or `read`, which check it."""

    name: str
    files: dict[str, str]
    """By path, with LF and no byte-order mark."""
    declarations: Declarations

    @classmethod
    def of(cls, name: str, files: Mapping[str, str]) -> Self:
        if not _NAME.fullmatch(name) or name.replace("_", "-").lower() in ("agent-script", "anchor-lang"):
            raise BadInput(
                "a script needs a name of its own: a letter, then up to 47 letters, digits, - or _"
            )
        _check_paths(list(files))
        plain = {path: _plain(path, files[path]) for path in sorted(files)}
        if sum(len(text.encode()) for text in plain.values()) > MAX_BYTES:
            raise _too_large()
        with tempfile.TemporaryDirectory() as scratch:
            _write(Path(scratch), {path: plain[path] for path in _DECLARATIONS if path in plain})
            return cls(name, plain, Declarations.read(Path(scratch)))

    @classmethod
    def read(cls, folder: Path, name: str) -> Self:
        """Of a project's folder. Files that are no part of a source are passed over."""
        files: dict[str, str] = {}
        try:
            for path in _paths(folder):
                relative = path.relative_to(folder).as_posix()
                files[relative] = _text(path, relative)
                if len(files) > MAX_FILES:
                    break
        except OSError as error:
            raise BadInput(f"{error.filename} cannot be read: {error.strerror}") from None
        return cls.of(name, files)

    @classmethod
    def bundled(cls, program: Program) -> Self:
        return cls.read(program.source, program.name)

    @property
    def is_pair(self) -> bool:
        return any(path.startswith(f"{HOOK}/") for path in self.files)

    def digest(self) -> bytes:
        """A declaration counts by its normal form, and any other file by its text."""
        hashes = {path: hashlib.sha256(text.encode()).hexdigest() for path, text in self.files.items()}
        hashes |= {file.filename: file.digest().hex() for file in self.declarations if file}
        whole = rfc8785.dumps({"version": VERSION, "name": self.name, "files": hashes})
        return hashlib.sha256(whole).digest()

    def write(self, folder: Path) -> None:
        """As a crate for the toolchain."""
        _write(folder, self.files | {"Cargo.toml": manifest(self.name)})


def _too_large() -> BadInput:
    return BadInput(f"a source has at most {MAX_FILES} files, of {MAX_BYTES:,} bytes together")


def _check_paths(paths: list[str]) -> None:
    if len(paths) > MAX_FILES:
        raise _too_large()
    spellings: dict[str, str] = {}
    for path in paths:
        if path not in _SINGLE_FILES and not _RUST_FILE.fullmatch(path):
            raise BadInput(
                f"{path[:80]!a} cannot be part of a source, which holds {', '.join(_DECLARATIONS)} and"
                " .rs files under src/, named in letters, digits, - and _"
            )
        if (other := spellings.setdefault(path.lower(), path)) != path:
            raise BadInput(f"{path} and {other} would be one file on some systems")
    if "src/lib.rs" not in paths:
        raise BadInput("src/lib.rs is missing")


def _plain(path: str, text: str) -> str:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    if found := _MISLEADING.search(text):
        line = text.count("\n", 0, found.start()) + 1
        raise BadInput(f"{path}: line {line}: U+{ord(found[0]):04X} can hide text from a reader")
    return text


def _paths(folder: Path) -> Iterator[Path]:
    _refuse_link(folder / HOOK)
    for path in (folder / name for name in _SINGLE_FILES):
        if os.path.lexists(_refuse_link(path)):
            yield path
    yield from _rust_files(folder / "src")
    yield from _rust_files(folder / HOOK / "src")


def _rust_files(path: Path) -> Iterator[Path]:
    # Editors keep their locks and copies under names that start with a dot.
    if path.name.startswith("."):
        return
    if _refuse_link(path).is_dir():
        for child in sorted(path.iterdir()):
            yield from _rust_files(child)
    elif path.suffix == ".rs":
        yield path


def _refuse_link(path: Path) -> Path:
    if path.is_symlink():
        raise BadInput(f"{path} is a link, and could publish a file from elsewhere: copy it instead")
    return path


def _text(path: Path, shown: str) -> str:
    if not path.is_file():
        raise BadInput(f"{shown} is not an ordinary file")
    if path.stat().st_size > 2 * MAX_BYTES:  # room for CRLF
        raise _too_large()
    try:
        return path.read_bytes().decode()
    except UnicodeDecodeError:
        raise BadInput(f"{shown} is not UTF-8 text: save it as UTF-8") from None


def _write(folder: Path, files: Mapping[str, str]) -> None:
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(text.encode())
