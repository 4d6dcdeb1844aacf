import shlex
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option


def new(
    folder: Annotated[Path, Argument(help="A new or empty folder. The script is named after it.")],
    example: Annotated[
        Literal["starter", "rewarder", "harvester"], Option(help="The agent to start from.")
    ] = "starter",
) -> None:
    """Make a project for an agent: a script, its declarations, and completion for editors."""
    from tailkeeper.building.scaffold import create
    from tailkeeper_sdk.bundled import Program

    name = create(folder, Program(example))
    print(f"Made {name} from the {example}. Its options are in src/lib.rs and agent.json.")
    print(f"Next: tailkeeper test {shlex.quote(str(folder))}")
