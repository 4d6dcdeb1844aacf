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
    from tailkeeper.building.costs import least_pot
    from tailkeeper_sdk.declarations.keeper import StepNeeds
    from tailkeeper_sdk.declarations.project import InvalidProject, read_path

    try:
        files, refusals = read_path(path), []
    except InvalidProject as error:
        files, refusals = [], error.refusals
    hashes = {file.filename: file.digest().hex() for file in files}
    least = next((least_pot(file.caps.step_bps) for file in files if isinstance(file, StepNeeds)), None)
    if as_json:
        faults = [{"file": each.filename, **fault._asdict()} for each in refusals for fault in each.faults]
        print(json.dumps({"ok": not faults, "hashes": hashes, "faults": faults, "least_pot": least}))
    else:
        print(*refusals, *(f"{name}: ok, hash {digest}" for name, digest in hashes.items()), sep="\n")
        if least:
            print(f"The least pot that can act is {least / 1e9:.10g} SOL, at a keeper's default settings.")
    raise typer.Exit(1 if refusals else 0)
