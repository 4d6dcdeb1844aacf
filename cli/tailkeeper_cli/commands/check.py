import json
from pathlib import Path
from typing import Annotated

import typer


def check(
    path: Annotated[
        Path, typer.Argument(help="A script's folder, or its agent.json, keeper.json or rules.json.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Check a script's declarations, and list every fault. Exits 0 if there is none, else 1."""
    from tailkeeper_sdk.declarations.project import InvalidProject, read_path

    hashes: dict[str, str] = {}
    faults: list[dict[str, str]] = []
    try:
        hashes = {file.filename: file.digest().hex() for file in read_path(path)}
        text = "\n".join(f"{name}: ok, hash {digest}" for name, digest in hashes.items())
    except InvalidProject as error:
        faults = [
            {"file": each.filename, **fault._asdict()} for each in error.refusals for fault in each.faults
        ]
        text = str(error)
    print(json.dumps({"ok": not faults, "hashes": hashes, "faults": faults}) if as_json else text)
    raise typer.Exit(1 if faults else 0)
