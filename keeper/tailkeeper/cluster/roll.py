"""Which keepers run on this data folder. Each holds a file's lock there, which a copy of the folder lacks."""

import fcntl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from tailkeeper.operations.folder import Folder, explained
from tailkeeper_sdk.errors import BadInput


@contextmanager
def present(folder: Folder, database: str, keeper: str) -> Iterator[None]:
    """`database` is its identity. Keepers of two databases would each trade from the same wallets."""
    with ExitStack() as stack:
        with explained():
            folder.keepers.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = folder.keepers / keeper
            fcntl.flock(stack.enter_context(draft.open("x")), fcntl.LOCK_EX)
            # Named only once it is locked, so that it is never taken for a dead keeper's.
            stack.callback(draft.rename(f"{draft}.{database}").unlink, missing_ok=True)
        if any(used != database for used in running(folder).values()):
            raise BadInput(
                f"a running keeper uses {folder.data} with another database:"
                " stop it, or correct TAILKEEPER_DATABASE_URL"
            )
        yield


def running(folder: Folder) -> dict[str, str]:
    """Each one's database, by keeper. It clears away the files of those that were killed."""
    found = {}
    for path in folder.keepers.glob("*.*"):
        with explained(), suppress(FileNotFoundError), path.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                path.unlink()
            except BlockingIOError:
                found[path.stem] = path.suffix[1:]
    return found
