from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def backup_keys(
    folder: Annotated[Path, Argument(help="A new folder for the copy.")],
    data: Annotated[Path, Option(envvar="TAILKEEPER_DATA", help="The keeper's data folder.")],
) -> None:
    """Copy the agent wallets, still encrypted, after checking that each one opens."""
    from tailkeeper.keystore import Keystore, KeystoreSettings

    count = Keystore.existing(data, KeystoreSettings.load()).back_up(folder)
    print(f"Copied {count} wallets to {folder}. They open only with today's TAILKEEPER_KEYSTORE_KEY.")
