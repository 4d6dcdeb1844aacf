from pathlib import Path
from typing import Annotated

from typer import Option, prompt


def change_key(
    data: Annotated[Path, Option(envvar="TAILKEEPER_DATA", help="The keeper's data folder.")],
) -> None:
    """Encrypt the agent wallets with a new key, which is asked for. Stop the keeper first."""
    from filelock import FileLock, Timeout

    from tailkeeper.keystore import Keystore, KeystoreError, KeystoreSettings
    from tailkeeper.operations.folder import Folder

    keystore = Keystore.existing(data, KeystoreSettings.load())
    try:
        with FileLock(f"{Folder(data).database}.lock", blocking=False):
            count = keystore.change_key(prompt("New key", hide_input=True, confirmation_prompt=True))
    except Timeout:
        raise KeystoreError("stop the keeper first: it could no longer sell its positions") from None
    print(
        f"Encrypted {count} wallets anew. Set TAILKEEPER_KEYSTORE_KEY to the new key, and make a new backup."
    )
