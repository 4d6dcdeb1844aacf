from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option


def replay(
    path: Annotated[Path, Argument(help="A recording, a folder of price paths, or one ticks file of it.")],
    settings: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="Override a setting. Repeatable.")
    ] = None,
    archetype: Annotated[
        Literal["balanced", "degen", "jester", "analyst", "watchdog"], Option(help="The desk's archetype.")
    ] = "balanced",
    report: Annotated[Path, Option(help="Where the HTML report goes.")] = Path("tailkeeper-replay.html"),
    as_json: Annotated[bool, Option("--json", help="Print JSON in place of the table.")] = False,
) -> None:
    """Run a desk over a saved market, and report its hit rate and its return after costs."""
    from tailkeeper_cli.replaying import replay_tape

    replay_tape(path, settings or [], archetype, report, as_json=as_json)
