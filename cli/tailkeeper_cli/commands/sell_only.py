from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from tailkeeper_sdk.errors import BadInput


def sell_only(
    state: Annotated[Literal["on", "off"], Argument(help="While it is on, no desk buys.")],
    data: Annotated[Path, Option(envvar="TAILKEEPER_DATA", help="The keeper's data folder.")],
) -> None:
    """Stop every armed desk's buying at once, or allow it again. Exits and withdrawals go on."""
    from tailkeeper.keystore.keystore import FOLDER
    from tailkeeper.trading.switches import SELL_ONLY_FILE

    # A mistyped folder must not look like a keeper that has been stopped.
    if not (data / FOLDER).is_dir():
        raise BadInput(f"{data} is not a keeper's data folder")
    switch = data / SELL_ONLY_FILE
    try:
        switch.touch() if state == "on" else switch.unlink(missing_ok=True)
    except OSError as error:
        raise BadInput(f"cannot change {switch}: {error.strerror}") from None
    print("No desk buys from now on." if state == "on" else "Armed desks may buy again.")
