"""What the keeper remembers of each companion, besides its log."""

import msgspec
from sqlalchemy import BigInteger, Column, Connection, String, Table, Text, bindparam, insert, select, update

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
# Built once, because building a statement costs more than running it.
_UPDATE = update(companions).filter_by(mint=bindparam("of"))
_UNBILLED = select(companions.c.unbilled).filter_by(mint=bindparam("of"))
_SPEND = _UPDATE.values(
    unbilled=companions.c.unbilled + bindparam("cost"),
    transaction_fees=companions.c.transaction_fees + bindparam("fee"),
)
_BILL = _UPDATE.values(
    unbilled=0,
    bills=companions.c.bills + bindparam("paid"),
    builders_share=companions.c.builders_share + bindparam("share"),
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
    connection.execute(_UPDATE, {"of": mint, **values})


def standing(connection: Connection, mint: str) -> Status | None:
    stored = connection.scalar(select(companions.c.standing).filter_by(mint=mint))
    return msgspec.json.decode(stored, type=Status) if stored else None


def unbilled(connection: Connection, mint: str) -> int:
    """Lamports that the operator has spent on this companion since its last bill."""
    return connection.scalar(_UNBILLED, {"of": mint}) or 0


def add_cost(connection: Connection, mint: str, lamports: int) -> None:
    if lamports:
        connection.execute(_SPEND, {"of": mint, "cost": lamports, "fee": 0})


def add_fee(connection: Connection, mint: str, lamports: int) -> None:
    connection.execute(_SPEND, {"of": mint, "cost": lamports, "fee": lamports})


def book_bill(connection: Connection, mint: str, paid: int, builders_share: int) -> None:
    """What the 1% limit cut from a bill is the operator's loss, and is not asked for again."""
    connection.execute(_BILL, {"of": mint, "paid": paid, "share": builders_share})
