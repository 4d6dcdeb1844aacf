# ruff: noqa: PT028 (this is a command, and no pytest test)
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option


def test(
    folder: Annotated[Path, Argument(help="A script's project.")],
    binary: Annotated[
        Path | None, Option(exists=True, dir_okay=False, help="Try this binary instead of building one.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print every trial as JSON.")] = False,
) -> None:
    """Build a script and try it with every decision. Exits 0 if it does what it declares, else 1."""
    from tailkeeper_cli.building.trying import try_script

    raise Exit(0 if try_script(folder, binary, as_json=as_json) else 1)
