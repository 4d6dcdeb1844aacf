"""The stream's events. Each is written in the transaction of the change that it tells of."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from sqlalchemy import Column, Connection, Float, String, Table, Text, delete, func, insert, select

from tailkeeper.store.schema import RowId, metadata
from tailkeeper_sdk.replies.service import EventType

events = Table(
    "events",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("at", Float, nullable=False),
    Column("type", String, nullable=False),
    Column("mint", String),
    Column("data", Text, nullable=False),
    # An id is never used again, even after pruning, because clients resume by it.
    sqlite_autoincrement=True,
)
_INSERT = insert(events)


class Event(NamedTuple):
    id: int
    at: float
    type: EventType
    mint: str | None
    """The adopted coin that it concerns; None for the market's."""
    data: str
    """JSON."""


def publish(connection: Connection, type_: EventType, mint: str | None, at: float, payload: object) -> None:
    publish_all(connection, type_, at, [(mint, payload)])


def publish_all(
    connection: Connection, type_: EventType, at: float, payloads: Sequence[tuple[str | None, object]]
) -> None:
    """Many (mint, payload) in one statement."""
    if payloads:
        encode = msgspec.json.encode
        rows = [
            {"at": at, "type": type_, "mint": mint, "data": encode(data).decode()} for mint, data in payloads
        ]
        connection.execute(_INSERT, rows)


def after(connection: Connection, last_id: int, limit: int) -> list[Event]:
    query = select(events).where(events.c.id > last_id).order_by(events.c.id).limit(limit)
    return [Event(*row) for row in connection.execute(query)]


def next_after(connection: Connection, last_id: int, limit: int) -> list[Event]:
    """As `after`, but none if some that came right after it may have been pruned."""
    return after(connection, last_id, limit) if last_id + 1 >= kept(connection).start else []


def kept(connection: Connection) -> range:
    """The ids that can still be read."""
    first, last = (connection.scalar(select(end(events.c.id))) for end in (func.min, func.max))
    return range(first or 1, (last or 0) + 1)


def prune(connection: Connection, keep: int) -> None:
    connection.execute(delete(events).where(events.c.id < kept(connection).stop - keep))
