"""The declarations of approved scripts. The chain holds only their hashes."""

from typing import Any

from msgspec import Struct, structs
from sqlalchemy import JSON, Column, Connection, String, Table, insert, select

from tailkeeper.store.schema import RowId, metadata

agents = Table(
    "agents",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("script", String, nullable=False, unique=True),
    Column("name", String, nullable=False),
    Column("agent", JSON(none_as_null=True)),
    Column("rules", JSON(none_as_null=True)),
)


class Declared(Struct, frozen=True):
    script: str
    name: str
    agent: dict[str, Any] | None
    """The normal form of agent.json."""
    rules: dict[str, Any] | None


def add(connection: Connection, declared: Declared) -> None:
    connection.execute(insert(agents), structs.asdict(declared))


def get(connection: Connection, script: str) -> Declared | None:
    row = connection.execute(select(agents).where(agents.c.script == script)).first()
    return Declared(*row[1:]) if row else None
