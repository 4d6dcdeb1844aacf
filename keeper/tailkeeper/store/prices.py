"""The last day's prices of coins with a desk only. A companion keeps its own."""

from sqlalchemy import BigInteger, Column, Connection, Float, String, Table, bindparam, delete, insert, select

from tailkeeper.store.coins import coins
from tailkeeper.store.schema import metadata

_KEPT_S = 86_400

prices = Table(
    "prices",
    metadata,
    Column("mint", String, primary_key=True),
    Column("at", Float, primary_key=True),
    Column("price", BigInteger, nullable=False),  # lamports for a million tokens
)


def latest(connection: Connection) -> dict[str, int | None]:
    """Of every coin with a desk only."""
    last = select(prices.c.price).where(prices.c.mint == coins.c.mint).order_by(prices.c.at.desc()).limit(1)
    rows = connection.execute(select(coins.c.mint, last.scalar_subquery()).where(coins.c.script.is_(None)))
    return {row[0]: row[1] for row in rows}


def add(connection: Connection, moved: dict[str, int], now: float) -> None:
    old = delete(prices).where(prices.c.mint == bindparam("coin"), prices.c.at < now - _KEPT_S)
    connection.execute(old, [{"coin": mint} for mint in moved])
    connection.execute(insert(prices), [{"mint": mint, "at": now, "price": p} for mint, p in moved.items()])


def history(connection: Connection, mint: str) -> list[tuple[float, int]]:
    """Oldest first."""
    rows = connection.execute(select(prices).filter_by(mint=mint).order_by(prices.c.at))
    return [(row.at, row.price) for row in rows]
