"""The coins that this keeper has adopted."""

from typing import Any

from msgspec import structs
from sqlalchemy import Column, Connection, Float, Row, String, Table, Text, func, insert, select, update

from tailkeeper.store.paging import Page, page
from tailkeeper.store.schema import RowId, metadata
from tailkeeper_sdk.replies.coins import Archetype, Coin

coins = Table(
    "coins",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("mint", String, nullable=False, unique=True),
    Column("name", String, nullable=False),
    Column("ticker", String, nullable=False),
    Column("dev", String, nullable=False),
    Column("adopted_at", Float, nullable=False),
    Column("archetype", String, nullable=False),
    Column("directive", Text, nullable=False),
    Column("script", String),
)
_COUNT = select(func.count()).select_from(coins)


def _coin(row: Row[*tuple[Any, ...]]) -> Coin:
    return Coin(*row[1:])


def add(connection: Connection, coin: Coin) -> None:
    connection.execute(insert(coins), structs.asdict(coin))


def set_brief(connection: Connection, mint: str, archetype: Archetype, directive: str) -> None:
    connection.execute(
        update(coins).where(coins.c.mint == mint).values(archetype=archetype, directive=directive)
    )


def get(connection: Connection, mint: str) -> Coin | None:
    row = connection.execute(select(coins).where(coins.c.mint == mint)).first()
    return _coin(row) if row else None


def every(connection: Connection) -> list[Coin]:
    return [_coin(row) for row in connection.execute(select(coins).order_by(coins.c.id))]


def tickers(connection: Connection, mints: set[str]) -> dict[str, str]:
    rows = connection.execute(select(coins.c.mint, coins.c.ticker).where(coins.c.mint.in_(mints)))
    return {row.mint: row.ticker for row in rows}


def count(connection: Connection) -> int:
    return connection.execute(_COUNT).scalar_one()


def newest(
    connection: Connection, *, find: str = "", cursor: int | None = None, limit: int = 50
) -> Page[Coin]:
    """`find` is a mint, a dev, a ticker or part of a name."""
    query, c = select(coins), coins.c
    if find := find.strip():
        ticker, named = find.removeprefix("$").upper(), c.name.icontains(find, autoescape=True)
        query = query.where((c.mint == find) | (c.dev == find) | (c.ticker == ticker) | named)
    return page(connection, query, c.id, _coin, cursor=cursor, limit=limit)
