from pathlib import Path
from typing import Annotated

from typer import Option, prompt


def change_key(
    data: Annotated[Path, Option(envvar="TAILKEEPER_DATA", help="The keeper's data folder.")],
) -> None:
    """Encrypt the agent wallets with a new key, which is asked for. Stop the keeper first."""
    from tailkeeper.keystore import Keystore, KeystoreSettings

    keystore = Keystore.existing(data, KeystoreSettings.load())
    count = keystore.change_key(prompt("New key", hide_input=True, confirmation_prompt=True))
    print(
        f"Encrypted {count} wallets anew. Set TAILKEEPER_KEYSTORE_KEY to the new key, and make a new backup."
    )
