"""What the keeper remembers of each companion, besides its log."""

import msgspec
from msgspec import Struct
from sqlalchemy import BigInteger, Column, Connection, String, Table, Text, insert, select, update

from tailkeeper.store.schema import metadata

companions = Table(
    "companions",
    metadata,
    Column("mint", String, primary_key=True),
    Column("memory", Text, nullable=False, default="{}"),
    Column("standing", Text),
    Column("unbilled", BigInteger, nullable=False, default=0),
)


class Use(Struct, frozen=True):
    """One of the pot's two assets, against its caps."""

    balance: int
    spent_today: int
    allowance: int
    """The most that a step could spend now."""


class Standing(Struct, frozen=True):
    """The companion as the chain last showed it."""

    slot: int
    time: int
    program: str
    pot: str
    payee: str
    pot_share_bps: int
    step_bps: int
    day_bps: int
    sol: Use
    coin: Use
    steps: int
    graduated: bool
    model: str | None
    """What decides here; None means that it always holds."""


def remembered(connection: Connection, mint: str) -> str:
    """JSON, whose shape is the companion keeper's."""
    memory = connection.scalar(select(companions.c.memory).filter_by(mint=mint))
    if memory is None:
        connection.execute(insert(companions), {"mint": mint})
    return memory or "{}"


def remember(connection: Connection, mint: str, memory: str, standing: Standing) -> None:
    values = {"memory": memory, "standing": msgspec.json.encode(standing).decode()}
    connection.execute(update(companions).filter_by(mint=mint).values(values))


def standing(connection: Connection, mint: str) -> Standing | None:
    stored = connection.scalar(select(companions.c.standing).filter_by(mint=mint))
    return msgspec.json.decode(stored, type=Standing) if stored else None


def unbilled(connection: Connection, mint: str) -> int:
    """Lamports that the operator has spent on this companion since its last bill."""
    return connection.scalar(select(companions.c.unbilled).filter_by(mint=mint)) or 0


def add_cost(connection: Connection, mint: str, lamports: int) -> None:
    if lamports:
        total = companions.c.unbilled + lamports
        connection.execute(update(companions).filter_by(mint=mint).values(unbilled=total))


def clear_costs(connection: Connection, mint: str) -> None:
    connection.execute(update(companions).filter_by(mint=mint).values(unbilled=0))
