"""A builder's folder: reading it, and compiling it as the Workshop will."""

import re
import tempfile
import tomllib
from pathlib import Path
from typing import Any, NamedTuple, Self

from solders.pubkey import Pubkey

from tailkeeper_sdk import toolchain
from tailkeeper_sdk.declarations.project import Declarations
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.source import Source, manifest
from tailkeeper_sdk.toolchain.install import require_supported_system

_DECLARED_ID = re.compile(r'(?m)^(?:(?!//).)*?(?:\bid\s*:|declare_id!\s*\()\s*"([^"]*)"')


class Project(NamedTuple):
    folder: Path
    source: Source

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls(folder, Source.read(folder, _package_name(folder)))

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def declarations(self) -> Declarations:
        return self.source.declarations

    @property
    def script_id(self) -> Pubkey:
        """Its address on a local chain. The Workshop compiles it for another."""
        found = _DECLARED_ID.search(self.source.files["src/lib.rs"])
        try:
            return Pubkey.from_string(found[1] if found else "")
        except ValueError:
            raise BadInput('src/lib.rs must give a Solana address as `id: "..."` in `script!`') from None

    @property
    def binary_path(self) -> Path:
        """Where `anchor build` puts it too."""
        return self.folder / "target" / "deploy" / f"{self.name.replace('-', '_')}.so"

    def build(self) -> bytes:
        """Installs the toolchain on first use, and writes `binary_path`."""
        try:
            require_supported_system()
        except toolchain.ToolchainUnavailable as error:
            raise toolchain.ToolchainUnavailable(
                f"{error}\nAfter `anchor build --ignore-keys` in {self.folder}, "
                f"give `test` and `backtest` --binary {self.binary_path}"
            ) from None
        with tempfile.TemporaryDirectory(prefix="tailkeeper-") as crate:
            self.source.write(Path(crate))
            try:
                binary = toolchain.build(Path(crate))
            except toolchain.BuildFailed as error:
                # So that an editor or a terminal can open the place that an error names.
                ours = str(error).replace(f"programs/{self.name}/src/", f"{self.folder / 'src'}/")
                raise toolchain.BuildFailed(f"{self.name} does not compile\n{ours}") from None
        try:
            self.binary_path.parent.mkdir(parents=True, exist_ok=True)
            self.binary_path.write_bytes(binary)
        except OSError as error:
            raise BadInput(f"{self.binary_path} cannot be written: {error.strerror}") from None
        return binary


def _package_name(folder: Path) -> str:
    """Only the name is taken from Cargo.toml. What a builder might expect of the rest is refused aloud."""
    path = folder / "Cargo.toml"
    try:
        given: dict[str, Any] = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}. `tailkeeper new` makes a project") from None
    except ValueError as error:
        raise BadInput(f"{path} is not TOML in UTF-8: {error}") from None
    match given:
        case {"package": {"name": str(name)} as package, "dependencies": dict(dependencies)}:
            allowed = tomllib.loads(manifest("script"))["dependencies"]
        case _:
            raise BadInput(f"{path} needs a name under [package], and [dependencies]")
    if others := sorted(dependencies.keys() - allowed.keys()):
        raise BadInput(f"{path}: a script may depend only on {' and '.join(allowed)}, not on {others[0]}")
    if package.get("build") or (folder / "build.rs").exists():
        raise BadInput(f"{folder} has a build script, which the Workshop never runs: remove it")
    return name
