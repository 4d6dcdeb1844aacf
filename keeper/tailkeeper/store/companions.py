"""What the keeper remembers of each companion, besides its log."""

import msgspec
from sqlalchemy import BigInteger, Column, Connection, String, Table, Text, insert, select, update

from tailkeeper.store.schema import metadata
from tailkeeper_sdk.replies.agents import Status

companions = Table(
    "companions",
    metadata,
    Column("mint", String, primary_key=True),
    Column("memory", Text, nullable=False, default="{}"),
    Column("standing", Text),
    Column("unbilled", BigInteger, nullable=False, default=0),
    Column("bills", BigInteger, nullable=False, server_default="0"),
    Column("builders_share", BigInteger, nullable=False, server_default="0"),
    Column("transaction_fees", BigInteger, nullable=False, server_default="0"),
)


def memory(connection: Connection, mint: str) -> str | None:
    """JSON, whose shape is the companion keeper's."""
    stored: str | None = connection.scalar(select(companions.c.memory).filter_by(mint=mint))
    return stored


def remembered(connection: Connection, mint: str) -> str:
    """Its memory, which is empty for one that is new."""
    if (stored := memory(connection, mint)) is None:
        connection.execute(insert(companions), {"mint": mint})
    return stored or "{}"


def remember(connection: Connection, mint: str, memory: str, standing: Status) -> None:
    values = {"memory": memory, "standing": msgspec.json.encode(standing).decode()}
    connection.execute(update(companions).filter_by(mint=mint).values(values))


def standing(connection: Connection, mint: str) -> Status | None:
    stored = connection.scalar(select(companions.c.standing).filter_by(mint=mint))
    return msgspec.json.decode(stored, type=Status) if stored else None


def unbilled(connection: Connection, mint: str) -> int:
    """Lamports that the operator has spent on this companion since its last bill."""
    return connection.scalar(select(companions.c.unbilled).filter_by(mint=mint)) or 0


def add_cost(connection: Connection, mint: str, lamports: int) -> None:
    if lamports:
        _add(connection, mint, unbilled=lamports)


def add_fee(connection: Connection, mint: str, lamports: int) -> None:
    _add(connection, mint, unbilled=lamports, transaction_fees=lamports)


def book_bill(connection: Connection, mint: str, paid: int, builders_share: int) -> None:
    """What the 1% limit cut from a bill is the operator's loss, and is not asked for again."""
    _add(connection, mint, bills=paid, builders_share=builders_share)
    connection.execute(update(companions).filter_by(mint=mint).values(unbilled=0))


def _add(connection: Connection, mint: str, **lamports: int) -> None:
    totals = {name: companions.c[name] + more for name, more in lamports.items()}
    connection.execute(update(companions).filter_by(mint=mint).values(totals))
