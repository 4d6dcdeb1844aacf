"""Which keeper may act for what. Writes run one at a time, so these plain queries cannot race."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import (
    Column,
    Connection,
    Float,
    String,
    Table,
    bindparam,
    delete,
    func,
    insert,
    select,
    update,
)

from tailkeeper.store.coins import coins
from tailkeeper.store.schema import RowId, metadata
from tailkeeper_sdk.errors import TailkeeperError

LEAD = "lead"
"""The lease on the market, the desks, their wallets and the Workshop. Any other is a companion's mint."""

keepers = Table(
    "keepers",
    metadata,
    Column("id", String, primary_key=True),
    Column("address", String, nullable=False),
    Column("until", Float, nullable=False),  # one time for all of its leases
)

leases = Table(
    "leases",
    metadata,
    Column("token", RowId, primary_key=True),
    Column("name", String, nullable=False, unique=True),
    Column("holder", String, nullable=False),
    # A token is never given twice, or a write from before a hand-over could pass for a new one.
    sqlite_autoincrement=True,
)
_STANDS = select(leases.c.token).where(leases.c.token == bindparam("token"))


class Peer(NamedTuple):
    id: str
    address: str
    """Where the others reach its site. Empty until it serves."""


class LeaseLost(TailkeeperError):
    """Nothing was written."""


@dataclass
class Lease:
    name: str
    token: int
    ended: bool = False
    on_end: list[Callable[[], object]] = field(default_factory=list)

    def check(self, connection: Connection) -> None:
        """The fence. It asks no clock: a lease stands until some write removes it."""
        if self.ended or not stands(connection, self.token):
            raise LeaseLost(f"this keeper's lease ({self.name}) has ended")

    def end(self) -> None:
        self.ended = True
        while self.on_end:
            self.on_end.pop()()


def stands(connection: Connection, token: int) -> bool:
    return connection.scalar(_STANDS, {"token": token}) is not None


def time_of(connection: Connection, own_time: float) -> float:
    """The server's, where there is one, so that keepers need not agree on the time."""
    if connection.dialect.name == "sqlite":
        return own_time
    return float(connection.execute(select(func.extract("epoch", func.clock_timestamp()))).scalar_one())


def living(connection: Connection, now: float) -> list[str]:
    return list(connection.scalars(select(keepers.c.id).where(keepers.c.until > now)))


def renew(connection: Connection, keeper: Peer, until: float) -> None:
    values = {"address": keeper.address, "until": until}
    if not connection.execute(update(keepers).filter_by(id=keeper.id).values(values)).rowcount:
        connection.execute(insert(keepers), {"id": keeper.id, **values})


def dismiss_lapsed(connection: Connection, now: float) -> None:
    for lapsed in connection.scalars(select(keepers.c.id).where(keepers.c.until <= now)).all():
        dismiss(connection, lapsed)


def dismiss(connection: Connection, keeper: str) -> None:
    connection.execute(delete(leases).filter_by(holder=keeper))
    connection.execute(delete(keepers).filter_by(id=keeper))


def release(connection: Connection, tokens: Collection[int]) -> None:
    if tokens:
        connection.execute(delete(leases).where(leases.c.token.in_(tokens)))


def take_share(connection: Connection, keeper: str, among: int) -> dict[str, int]:
    """Takes the lead if it is free, and takes or gives up companions to an even share. Tokens, by name."""
    held, companions = _held(connection, keeper), select(coins.c.mint).where(coins.c.script.is_not(None))
    total = connection.execute(companions.with_only_columns(func.count())).scalar_one()
    own = [token for name, token in held.items() if name != LEAD]
    share = math.ceil(total / among)
    free = [] if LEAD in held or leader(connection) else [LEAD]
    if len(own) < share:
        unleased = companions.where(~select(leases).where(leases.c.name == coins.c.mint).exists())
        free += connection.scalars(unleased.order_by(coins.c.id).limit(share - len(own)))
    release(connection, own[share:])
    if free:
        connection.execute(insert(leases), [{"name": name, "holder": keeper} for name in free])
    return _held(connection, keeper) if free or own[share:] else held


def leader(connection: Connection) -> Peer | None:
    query = select(keepers.c.id, keepers.c.address).join(leases, leases.c.holder == keepers.c.id)
    row = connection.execute(query.where(leases.c.name == LEAD)).first()
    return Peer(*row) if row else None


def _held(connection: Connection, keeper: str) -> dict[str, int]:
    query = select(leases.c.name, leases.c.token).filter_by(holder=keeper).order_by(leases.c.token)
    return {row.name: row.token for row in connection.execute(query)}
