"""A companion's signed transactions, from before they leave until their fate is known."""

from typing import NamedTuple

from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    LargeBinary,
    String,
    Table,
    bindparam,
    delete,
    insert,
    select,
)

from tailkeeper.store import companions
from tailkeeper.store.schema import metadata
from tailkeeper_sdk.rpc import Signed

sends = Table(
    "sends",
    metadata,
    Column("signature", String, primary_key=True),
    Column("raw", LargeBinary, nullable=False),
    Column("last_valid_height", BigInteger, nullable=False),
    Column("mint", String, nullable=False, index=True),
    Column("fee", BigInteger, nullable=False),
    Column("rent", BigInteger, nullable=False),
)
_INSERT = insert(sends)
_DELETE = delete(sends).filter_by(signature=bindparam("settled"))


class Send(NamedTuple):
    signed: Signed
    mint: str
    fee: int
    rent: int = 0
    """What the fee payer also gives up if it succeeds."""


def add(connection: Connection, send: Send) -> None:
    connection.execute(
        _INSERT, {**send.signed._asdict(), "mint": send.mint, "fee": send.fee, "rent": send.rent}
    )


def settle(connection: Connection, send: Send, *, cost: int) -> None:
    if connection.execute(_DELETE, {"settled": send.signed.signature}).rowcount and cost:
        companions.add_fee(connection, send.mint, cost)


def unsettled(connection: Connection, mint: str) -> list[Send]:
    rows = connection.execute(select(sends).filter_by(mint=mint))
    return [Send(Signed(*row[:3]), *row[3:]) for row in rows]
