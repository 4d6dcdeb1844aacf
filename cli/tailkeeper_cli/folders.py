"""The options that an operator's commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Data = Annotated[Path, Option(envvar="TAILKEEPER_DATA", help="The keeper's data folder.")]
Offline = Annotated[
    Path | None,
    Option(envvar="TAILKEEPER_OFFLINE", help="The admin and upgrade keys' folder. By default, DATA/offline."),
]
