"""Which keepers run on this data folder. Each holds a file's lock there, which a copy of the folder lacks."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from tailkeeper.operations.folder import Folder, explained


@contextmanager
def present(folder: Folder, keeper: str) -> Iterator[None]:
    with explained():
        folder.keepers.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(folder.keepers / keeper, mode=0o600).acquire()
    try:
        with lock:
            yield
    finally:
        (folder.keepers / keeper).unlink(missing_ok=True)


def is_present(folder: Folder, keeper: str) -> bool:
    try:
        with FileLock(folder.keepers / keeper, mode=0o600, blocking=False):
            (folder.keepers / keeper).unlink()
    except Timeout:
        return True
    return False
