"""What `Database` needs of SQLite or PostgreSQL."""

from collections.abc import Callable
from typing import Protocol, TypeVar

from sqlalchemy import Connection

from tailkeeper_sdk.errors import TailkeeperError

T = TypeVar("T")
READERS = 4


class Unavailable(TailkeeperError):
    """After a write, it is not known whether that write happened. Its cause has the server's words."""

    def __init__(self) -> None:
        super().__init__("the database cannot be used just now")


class Backend(Protocol):
    """`read` and `write` block, and are one transaction each."""

    writes_a_commit: int

    def read(self, job: Callable[[Connection], T]) -> T: ...

    def write(self, job: Callable[[Connection], T]) -> T: ...

    async def listen(self, heard: Callable[[], None]) -> None: ...

    def close(self) -> None: ...
