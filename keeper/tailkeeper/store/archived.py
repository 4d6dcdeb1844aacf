"""Which stretches of each decision log have moved to files, and the hash of each."""

from typing import NamedTuple

from sqlalchemy import BigInteger, Column, Connection, String, Table, delete, func, insert, select

from tailkeeper.store import decisions as log
from tailkeeper.store.decisions import decisions
from tailkeeper.store.schema import metadata

archived = Table(
    "archived",
    metadata,
    Column("mint", String, primary_key=True),
    Column("start", BigInteger, primary_key=True, autoincrement=False),
    Column("stop", BigInteger, nullable=False),
    Column("sha256", String, nullable=False),
)


class Part(NamedTuple):
    mint: str
    start: int
    stop: int
    """The index after its last record."""
    sha256: str
    """Of its lines, unpacked."""


def within(connection: Connection, mint: str, start: int, stop: int) -> list[Part]:
    query = select(archived).filter_by(mint=mint).where(archived.c.start < stop, archived.c.stop > start)
    return [Part(*row) for row in connection.execute(query.order_by(archived.c.start))]


def before(connection: Connection, mint: str, cursor: int | None, limit: int) -> list[Part]:
    """Newest first."""
    query = select(archived).filter_by(mint=mint).order_by(archived.c.start.desc()).limit(limit)
    if cursor is not None:
        query = query.where(archived.c.start < cursor)
    return [Part(*row) for row in connection.execute(query)]


def next_due(connection: Connection, mint: str, size: int, older_than: float) -> tuple[int, bytes] | None:
    """The start and the lines of the next `size` records, if all are old and settled, and one follows."""
    start = _end(connection, mint)
    following = log.at(connection, mint, start + size)
    if following is None or following.record.time >= older_than:
        return None
    unsettled = decisions.c.status.in_(["sending", "standing"]), decisions.c.index < start + size
    if connection.scalar(select(func.count()).where(decisions.c.mint == mint, *unsettled)):
        return None
    return start, log.lines(connection, mint, start, size)


def add(connection: Connection, part: Part) -> None:
    """Deletes its records, but for the few that say which `seq` comes next and what was done last."""
    if _end(connection, part.mint) != part.start:
        return  # another keeper was quicker
    connection.execute(insert(archived), part._asdict())
    old = decisions.c.mint == part.mint, decisions.c.index < part.stop
    needed = (
        select(func.max(decisions.c.index))
        .where(*old, decisions.c.seq.is_not(None))
        .group_by(decisions.c.key, decisions.c.status)
    )
    connection.execute(
        delete(decisions).where(*old, decisions.c.index.not_in(list(connection.scalars(needed))))
    )


def _end(connection: Connection, mint: str) -> int:
    last = before(connection, mint, None, 1)
    return last[0].stop if last else 0
