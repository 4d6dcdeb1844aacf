from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from typer import Argument

from tailkeeper_cli.folders import Data


def restore(source: Annotated[Path, Argument(help="A folder that `backup` made.")], data: Data) -> None:
    """Check a backup, and put it into a data folder that has no database."""
    from tailkeeper.cluster.settings import ClusterSettings
    from tailkeeper.operations import backup
    from tailkeeper.operations.folder import Folder

    url = ClusterSettings.load().database_url.get_secret_value()
    made = datetime.fromtimestamp(backup.restore(source, Folder(data), url).time, UTC)
    print(f"Restored the backup of {made:%Y-%m-%d %H:%M} UTC.")
    print("No desk buys until you have looked at the wallets and run `tailkeeper sell-only off`.")
