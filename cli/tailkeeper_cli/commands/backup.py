from pathlib import Path
from typing import Annotated

from typer import Argument

from tailkeeper_cli.folders import Data


def backup(target: Annotated[Path, Argument(help="A new folder for the copy.")], data: Data) -> None:
    """Copy the database, the archive and the encrypted wallets, while the keeper runs."""
    from tailkeeper.cluster.settings import ClusterSettings
    from tailkeeper.keystore import Keystore, KeystoreSettings
    from tailkeeper.operations.backup import back_up
    from tailkeeper.operations.folder import Folder

    url = ClusterSettings.load().database_url.get_secret_value()
    manifest = back_up(Folder(data), Keystore.existing(data, KeystoreSettings.load()), target, url)
    print(f"Copied {len(manifest.files)} files to {target}. Your settings and keys are not among them.")
