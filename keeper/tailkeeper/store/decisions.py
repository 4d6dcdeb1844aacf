"""Each companion's decision log. A record never changes; what came of it is written beside it."""

from typing import Any

import msgspec
from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    Index,
    Row,
    String,
    Table,
    Text,
    bindparam,
    func,
    insert,
    select,
    update,
)

from tailkeeper.store import events
from tailkeeper.store.paging import Page, page
from tailkeeper.store.schema import metadata
from tailkeeper_sdk.decisions.record import Decision, Entry, Gap, Record, Status, canonical

decisions = Table(
    "decisions",
    metadata,
    # The key is what keeps a log from forking: one record for each place.
    Column("mint", String, primary_key=True),
    Column("index", BigInteger, primary_key=True, autoincrement=False),
    Column("record", Text, nullable=False),
    Column("hash", String, nullable=False),
    Column("signature", String, nullable=False),
    Column("status", String),
    Column("decide", String),
    Column("step", String),
    Column("journal", Text),
    Column("narrator", String),
    Column("key", String, nullable=False),
    Column("seq", BigInteger),
    Index(None, "mint", "key", "seq"),
    Index(None, "mint", "status", "index"),
)
_INSERT = insert(decisions)
_UPDATE = update(decisions).filter_by(mint=bindparam("of"), index=bindparam("at"))
_LATER = ("hash", "signature", "status", "decide", "step", "journal", "narrator")
_ENTRIES = select(decisions.c.index, decisions.c.record, *decisions.c[_LATER])
_decode: Any = msgspec.json.Decoder(Record).decode


def _entry(row: Row[*tuple[Any, ...]]) -> Entry:
    return Entry(_decode(row.record), *row[2:])


def seq_of(record: Record) -> int | None:
    if isinstance(record, Gap):
        return record.seq
    return record.action.seq if isinstance(record, Decision) and record.action else None


def pinned_hash(entry: Entry) -> str:
    """What the chain holds with that entry's `seq`."""
    return entry.record.missing if isinstance(entry.record, Gap) else entry.hash


def append(connection: Connection, entry: Entry) -> None:
    record = entry.record
    row = {"mint": record.mint, "index": record.index, "key": record.key, "seq": seq_of(record)}
    later = {name: getattr(entry, name) for name in _LATER}
    connection.execute(_INSERT, row | later | {"record": canonical(record).decode()})
    events.publish(connection, "decision", record.mint, record.time, entry)


def update_fate(connection: Connection, entry: Entry, now: float) -> None:
    record = entry.record
    fate = {"status": entry.status, "step": entry.step, "journal": entry.journal}
    connection.execute(_UPDATE, {"of": record.mint, "at": record.index, **fate})
    events.publish(connection, "step" if entry.status == "spent" else "decision", record.mint, now, entry)


def update_journal(connection: Connection, entry: Entry, now: float) -> None:
    record, told = entry.record, {"journal": entry.journal, "narrator": entry.narrator}
    connection.execute(_UPDATE, {"of": record.mint, "at": record.index, **told})
    events.publish(connection, "decision", record.mint, now, entry)


def latest(connection: Connection, mint: str, *statuses: Status) -> Entry | None:
    """The last record, or the last action in one of `statuses`."""
    query = _ENTRIES.filter_by(mint=mint).order_by(decisions.c.index.desc()).limit(1)
    queries = [query.filter_by(status=status) for status in statuses] or [query]
    rows = [row for each in queries for row in connection.execute(each)]
    return _entry(max(rows, key=lambda row: row[0])) if rows else None


def at(connection: Connection, mint: str, index: int) -> Entry | None:
    row = connection.execute(_ENTRIES.filter_by(mint=mint, index=index)).first()
    return _entry(row) if row else None


def highest_seq(connection: Connection, mint: str, key: str) -> int:
    return connection.scalar(select(func.max(decisions.c.seq)).filter_by(mint=mint, key=key)) or 0


def hash_of_seq(connection: Connection, mint: str, key: str, seq: int) -> str | None:
    """The record that this log holds for that `seq`, or that a gap says is lost."""
    row = connection.execute(
        _ENTRIES.filter_by(mint=mint, key=key, seq=seq).order_by(decisions.c.index.desc())
    ).first()
    return pinned_hash(_entry(row)) if row else None


def newest(
    connection: Connection,
    mint: str,
    *,
    status: Status | None = None,
    cursor: int | None = None,
    limit: int = 50,
    since: int = 0,
) -> Page[Entry]:
    """Like `lines`, it sees only this table. `operations.archive` has the whole log."""
    query = _ENTRIES.filter_by(mint=mint, **({"status": status} if status else {}))
    query = query.where(decisions.c.index >= since)
    return page(connection, query, decisions.c.index, _entry, cursor=cursor, limit=limit)


def lines(connection: Connection, mint: str, start: int, count: int) -> bytes:
    """Records `start` onward as `decisions.jsonl` has them; empty past the end."""
    query = _ENTRIES.filter_by(mint=mint).where(decisions.c.index >= start, decisions.c.index < start + count)
    rows = connection.execute(query.order_by(decisions.c.index))
    # The stored bytes go out as they were signed.
    entries = [{"record": msgspec.Raw(row[1]), **dict(zip(_LATER, row[2:], strict=True))} for row in rows]
    return msgspec.json.Encoder().encode_lines(entries)
