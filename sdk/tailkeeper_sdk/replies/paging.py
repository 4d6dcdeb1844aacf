"""The shape of every list."""

from typing import Generic, TypeVar

from msgspec import Struct

T = TypeVar("T")


class Page(Struct, Generic[T]):
    items: list[T]
    next: str | None
    """The cursor of the page after this one; None at the end."""
