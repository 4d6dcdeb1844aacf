"""Agent wallets and their ledgers: the tables, and what is read from them."""

from collections.abc import Sequence

import msgspec
from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    Float,
    Index,
    String,
    Table,
    Text,
    UniqueConstraint,
    bindparam,
    func,
    select,
)

from tailkeeper.store.coins import coins
from tailkeeper.store.paging import page
from tailkeeper.store.schema import RowId, metadata
from tailkeeper.trading.wallet import Wallet
from tailkeeper_sdk.replies.paging import Page
from tailkeeper_sdk.replies.trading import Trade

wallets = Table(
    "wallets",
    metadata,
    Column("desk", String, primary_key=True),
    Column("state", Text, nullable=False),
)

trades = Table(
    "trades",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("desk", String, nullable=False),
    Column("signature", String),
    Column("key", String),  # of the call or the request that it answers, which is answered once
    Column("mint", String, index=True),
    Column("stake", BigInteger, nullable=False),  # of a buy that has landed, or still may
    Column("traded_at", Float, index=True),  # of a buy or a sale that has landed
    Column("detail", Text, nullable=False),
    UniqueConstraint("desk", "signature"),
    UniqueConstraint("desk", "key"),
    Index(None, "desk", "id"),
)

_decode_wallet = msgspec.json.Decoder(Wallet).decode
_decode_trade = msgspec.json.Decoder(Trade).decode
_WALLET = select(wallets.c.state).where(wallets.c.desk == bindparam("desk"))
_WITHOUT_WALLETS = select(coins.c.mint, coins.c.dev).where(coins.c.mint.not_in(select(wallets.c.desk)))
_STAKED = select(func.coalesce(func.sum(trades.c.stake), 0)).where(trades.c.mint == bindparam("mint"))
_TRADES = select(trades.c.id, trades.c.detail)
_SIGNATURES_A_QUERY = 500


def wallet(connection: Connection, desk: str) -> Wallet:
    return _decode_wallet(connection.execute(_WALLET, {"desk": desk}).scalar_one())


def every_wallet(connection: Connection) -> list[Wallet]:
    return [_decode_wallet(state) for state in connection.scalars(select(wallets.c.state))]


def coins_without_wallets(connection: Connection) -> list[tuple[str, str]]:
    """The mint and the dev of each."""
    return [(mint, dev) for mint, dev in connection.execute(_WITHOUT_WALLETS)]


def staked(connection: Connection, mint: str) -> int:
    """What all desks have put into a coin."""
    return int(connection.execute(_STAKED, {"mint": mint}).scalar_one())


def answered(connection: Connection, desk: str, key: str) -> Trade | None:
    row = connection.execute(_TRADES.where(trades.c.desk == desk, trades.c.key == key)).first()
    return _trade(*row) if row else None


def unbooked(connection: Connection, desk: str, signatures: Sequence[str]) -> list[str]:
    booked: set[str] = set()
    for start in range(0, len(signatures), _SIGNATURES_A_QUERY):
        among = trades.c.signature.in_(signatures[start : start + _SIGNATURES_A_QUERY])
        booked.update(connection.scalars(select(trades.c.signature).where(trades.c.desk == desk, among)))
    return [signature for signature in signatures if signature not in booked]


def latest(connection: Connection, desk: str, *, cursor: int | None = None, limit: int = 50) -> Page[Trade]:
    query = _TRADES.where(trades.c.desk == desk)
    return page(connection, query, trades.c.id, lambda row: _trade(*row), cursor=cursor, limit=limit)


def count_since(connection: Connection, at: float) -> int:
    return connection.execute(select(func.count()).where(trades.c.traded_at >= at)).scalar_one()


def _trade(id_: int, detail: str) -> Trade:
    return msgspec.structs.replace(_decode_trade(detail), id=id_)
