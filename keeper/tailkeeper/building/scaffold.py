"""A new project: a copy of an example, with what editors and `anchor build` need beside it."""

import json
import re
import tomllib
from pathlib import Path

from tailkeeper_sdk.bundled import WORKSPACE, Program
from tailkeeper_sdk.declarations.project import KINDS
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.schemas import schemas
from tailkeeper_sdk.source import Source, manifest

SCRIPT_ID = "Script1111111111111111111111111111111111111"

_SUPPORT = ".tailkeeper"
# The name is also a module's, so it cannot be a word of Rust's or one that the macros use.
_TAKEN = """abstract accounts alloc as async await become borsh box break const continue core cpi crate do dyn
else enum error extern false final fn for gen if impl in instruction let loop macro match mod move mut
override priv program pub ref return self static std struct super test trait true try type typeof unsafe
unsized use virtual where while yield"""
_WORKSPACE = """
[workspace.lints.rust]
unexpected_cfgs = "allow"

[profile.release]
overflow-checks = true
"""
_ANCHOR = f"""\
[workspace]
members = ["."]

[programs.localnet]
{{module}} = "{SCRIPT_ID}"

[provider]
cluster = "localnet"
wallet = "~/.config/solana/id.json"
"""


def create(folder: Path, example: Program) -> str:
    """Returns the package's name. It never overwrites a file."""
    name = package_name(folder.resolve().name)
    files = _source(name, example) | _for_cargo(name) | _for_editors()
    try:
        if folder.exists() and any(child.name != ".git" for child in folder.iterdir()):
            raise BadInput(f"{folder} is not empty: name a new folder")
        for path, text in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(text.encode())
    except OSError as error:
        raise BadInput(f"{folder} cannot be made: {error.strerror}") from None
    return name


def package_name(wanted: str) -> str:
    """As near to it as Cargo and Rust allow."""
    name = "-".join(re.findall(r"[a-z0-9]+", wanted.lower()[:40]))
    locked = tomllib.loads((WORKSPACE / "Cargo.lock").read_text())["package"]
    crates = {crate["name"].replace("_", "-") for crate in locked if "source" in crate}
    usable = name[:1].isalpha() and name not in {*_TAKEN.split(), *crates, "agent-script"}
    return name if usable else f"my-{name or 'agent'}"


def _source(name: str, example: Program) -> dict[str, str]:
    files = Source.bundled(example).files
    code = files["src/lib.rs"].replace(f"name: {example.name},", f"name: {name.replace('-', '_')},")
    return files | {"src/lib.rs": code.replace(str(example.id), SCRIPT_ID)}


def _for_cargo(name: str) -> dict[str, str]:
    crate = WORKSPACE / "programs" / "agent-script"
    copied = {
        f"{_SUPPORT}/agent-script/{path.relative_to(crate).as_posix()}": path.read_text("utf-8")
        for path in (crate / "Cargo.toml", *(crate / "src").rglob("*.rs"))
    }
    return copied | {
        "Cargo.toml": manifest(name).replace("../agent-script", f"{_SUPPORT}/agent-script") + _WORKSPACE,
        "Cargo.lock": (WORKSPACE / "Cargo.lock").read_text(),
        "Anchor.toml": _ANCHOR.format(module=name.replace("-", "_")),
        ".gitignore": "target/\ntailkeeper-backtest.html\n",
    }


def _for_editors() -> dict[str, str]:
    """The files may hold no `$schema`, so the editor's settings name each one's."""
    known, files, links = schemas(), {}, []
    for kind in KINDS:
        schema = kind.filename.replace(".json", ".schema.json")
        files[f"{_SUPPORT}/{schema}"] = known[schema]
        links.append({"fileMatch": [f"/{kind.filename}"], "url": f"./{_SUPPORT}/{schema}"})
    files[".vscode/settings.json"] = {"json.schemas": links}
    return {path: json.dumps(value, indent=2) + "\n" for path, value in files.items()}
