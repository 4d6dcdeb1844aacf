from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def fit(
    path: Annotated[Path, Argument(help="A recording, a folder of price paths, or one ticks file of it.")],
    out: Annotated[Path, Option(help="A new file, for TAILKEEPER_HUNT_WEIGHTS.")] = Path("weights.json"),
    calls_per_hour: Annotated[float, Option(min=0.1, help="How often a desk should clear its bar.")] = 4.0,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="Override a setting. Repeatable.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON in place of the table.")] = False,
) -> None:
    """Fit the score's price and flow parts to a saved market."""
    from tailkeeper_cli.replaying import fit_tape

    fit_tape(path, settings or [], calls_per_hour, out, as_json=as_json)
