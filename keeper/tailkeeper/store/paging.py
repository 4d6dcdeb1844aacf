"""Cursor paging, newest first."""

from collections.abc import Callable
from typing import Any, TypeVar

from sqlalchemy import BigInteger, ColumnElement, Connection, Row, Select, literal

from tailkeeper_sdk.replies.paging import Page

__all__ = ["Page", "page"]

T = TypeVar("T")


def page(
    connection: Connection,
    query: Select[*tuple[Any, ...]],
    key: ColumnElement[int],
    item: Callable[[Row[*tuple[Any, ...]]], T],
    *,
    cursor: int | None,
    limit: int,
) -> Page[T]:
    """The rows of `query` whose unique `key`, which it must select, is under `cursor`."""
    if cursor is not None:
        query = query.where(key < literal(cursor, BigInteger))
    rows = connection.execute(query.order_by(key.desc()).limit(limit + 1)).all()
    more = str(rows[limit - 1]._mapping[key]) if len(rows) > limit else None
    return Page([item(row) for row in rows[:limit]], more)
