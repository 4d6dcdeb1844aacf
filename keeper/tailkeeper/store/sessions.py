"""Who is signed in. Only a token's hash is kept, so a copy of the database signs nobody in."""

import hashlib

from sqlalchemy import Column, Connection, Float, String, Table, delete, insert, select

from tailkeeper.store.schema import metadata

sessions = Table(
    "sessions",
    metadata,
    Column("digest", String, primary_key=True),
    Column("wallet", String, nullable=False),
    Column("expires_at", Float, nullable=False, index=True),
)


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def add(connection: Connection, token: str, wallet: str, now: float, life_s: float) -> None:
    connection.execute(delete(sessions).where(sessions.c.expires_at <= now))
    connection.execute(
        insert(sessions), {"digest": _digest(token), "wallet": wallet, "expires_at": now + life_s}
    )


def wallet(connection: Connection, token: str, now: float) -> str | None:
    query = select(sessions.c.wallet).where(sessions.c.digest == _digest(token), sessions.c.expires_at > now)
    found: str | None = connection.scalar(query)
    return found


def remove(connection: Connection, token: str) -> None:
    connection.execute(delete(sessions).filter_by(digest=_digest(token)))
