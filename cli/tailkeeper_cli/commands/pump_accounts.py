from pathlib import Path
from typing import Annotated

from typer import Argument


def pump_accounts(
    folder: Annotated[Path, Argument(help="For solana-test-validator's --account-dir.")],
) -> None:
    """Write pump.fun's programs and accounts as files, to rehearse on a real validator."""
    from tailkeeper.operations.folder import write_over
    from tailkeeper_sdk.localnet.export import account_files

    for name, content in account_files():
        write_over(folder / name, content)
    print(f"Start solana-test-validator with --account-dir {folder}")
