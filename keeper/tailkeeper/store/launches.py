"""Launches that are under way. How far one has got is read from the chain, and never stored."""

from dataclasses import dataclass, field

import msgspec
from solders.keypair import Keypair
from sqlalchemy import (
    Boolean,
    Column,
    Connection,
    Float,
    LargeBinary,
    String,
    Table,
    Text,
    delete,
    insert,
    select,
    update,
)

from tailkeeper.store.schema import metadata
from tailkeeper_sdk.replies.coins import Archetype
from tailkeeper_sdk.replies.launches import Plan

launches = Table(
    "launches",
    metadata,
    Column("mint", String, primary_key=True),
    Column("launcher", String, nullable=False, index=True),
    Column("mint_key", LargeBinary, nullable=False),
    Column("plan", Text, nullable=False),
    Column("archetype", String, nullable=False),
    Column("directive", Text, nullable=False),
    Column("touched_at", Float, nullable=False),
    Column("closed", Boolean, nullable=False),
)


@dataclass(frozen=True)
class Pending:
    mint_key: Keypair = field(repr=False)
    """It can create the coin, and has no power after that."""
    plan: Plan
    archetype: Archetype
    directive: str
    touched_at: float
    """When a transaction was last handed out, by the wall clock."""
    closed: bool = False


def add(connection: Connection, pending: Pending) -> None:
    plan = pending.plan
    encoded = {"mint_key": bytes(pending.mint_key), "plan": msgspec.json.encode(plan).decode()}
    row = vars(pending) | encoded | {"mint": plan.mint, "launcher": plan.launcher}
    connection.execute(insert(launches), row)


def find(connection: Connection, /, **equal: str) -> list[Pending]:
    rows = connection.execute(select(launches).filter_by(**equal).order_by(launches.c.touched_at))
    return [
        Pending(Keypair.from_bytes(row.mint_key), msgspec.json.decode(row.plan, type=Plan), *row[4:])
        for row in rows
    ]


def touch(connection: Connection, mint: str, now: float, *, closed: bool) -> None:
    connection.execute(update(launches).filter_by(mint=mint).values(touched_at=now, closed=closed))


def remove(connection: Connection, pending: Pending) -> None:
    """Unless it has been touched since it was read."""
    connection.execute(delete(launches).filter_by(mint=pending.plan.mint, touched_at=pending.touched_at))
