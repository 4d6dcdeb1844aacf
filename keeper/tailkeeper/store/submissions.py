"""What builders have submitted. An approved submission is where a script's source and reading are kept."""

from typing import Any

import msgspec
from msgspec import Struct, structs
from sqlalchemy import (
    JSON,
    Column,
    ColumnElement,
    Connection,
    Float,
    LargeBinary,
    Row,
    String,
    Table,
    Text,
    func,
    select,
)

from tailkeeper.store import agents
from tailkeeper.store.schema import metadata
from tailkeeper_sdk.replies.workshop import Dossier, Kind, Reading, Stage, Submission, Ticket

OPEN = ("building", "ready")
_FAILURES_KEPT = 200
_LISTED = 500

submissions = Table(
    "submissions",
    metadata,
    Column("id", String, primary_key=True),
    Column("name", String, nullable=False),
    Column("kind", String, nullable=False),
    Column("builder", String, nullable=False),
    Column("source_hash", String, nullable=False),
    Column("submitted_at", Float, nullable=False),
    Column("status", String, nullable=False, index=True),
    Column("script", String, nullable=False, unique=True),
    Column("reasons", Text, nullable=False),
    Column("seed", String, nullable=False),
    Column("client", String, nullable=False),
    Column("files", JSON, nullable=False),
    Column("log", Text, nullable=False),
    Column("binary", LargeBinary),
    Column("reading", Text),
)
_c = submissions.c
_TICKET = [_c[name] for name in Ticket.__struct_fields__]
_SUBMISSION = [*_TICKET, _c.log, _c.reading]


class New(Struct, frozen=True, kw_only=True):
    id: str
    name: str
    kind: Kind
    builder: str
    source_hash: str
    submitted_at: float
    script: str
    files: dict[str, str]
    seed: str = ""
    client: str = ""
    """The network that it came from, kept while it is open."""
    status: Stage = "building"
    binary: bytes | None = None


def add(connection: Connection, new: New) -> None:
    connection.execute(submissions.insert(), {**structs.asdict(new), "reasons": "", "log": ""})
    failed = select(_c.id).where(_c.status == "failed").order_by(_c.submitted_at.desc())
    connection.execute(submissions.delete().where(_c.id.in_(failed.offset(_FAILURES_KEPT))))


def twin(connection: Connection, new: New) -> str | None:
    """The same builder's submission of the same source, if it is open."""
    same = (_c.builder == new.builder, _c.source_hash == new.source_hash, _c.status.in_(OPEN))
    return _oldest(connection, *same)


def count_open(connection: Connection, like: New | None = None) -> int:
    """With `like`, only those from its wallet or its network."""
    query = select(func.count()).where(_c.status.in_(OPEN))
    if like:
        query = query.where((_c.builder == like.builder) | (_c.client == like.client))
    return connection.execute(query).scalar_one()


def get(connection: Connection, id_: str) -> Submission | None:
    row = connection.execute(select(*_SUBMISSION).where(_c.id == id_)).first()
    return _submission(row) if row else None


def approved(connection: Connection) -> list[Submission]:
    query = select(*_SUBMISSION).where(_c.status == "approved").order_by(_c.submitted_at.desc(), _c.name)
    return [_submission(row) for row in connection.execute(query)]


def published(connection: Connection, script: str) -> tuple[Submission, dict[str, str]] | None:
    query = select(*_SUBMISSION, _c.files).where(_c.script == script, _c.status == "approved")
    row = connection.execute(query).first()
    return (_submission(row), row.files) if row else None


def dossier(connection: Connection, id_: str, program: str) -> Dossier | None:
    row = connection.execute(select(submissions).where(_c.id == id_)).first()
    return Dossier(_submission(row), row.files, program, row.script, row.seed, row.binary) if row else None


def tickets(connection: Connection) -> list[Ticket]:
    """The open ones first, and then the newest."""
    query = select(*_TICKET).order_by(_c.status.in_(OPEN).desc(), _c.submitted_at.desc()).limit(_LISTED)
    return [Ticket(**_ticket(row)) for row in connection.execute(query)]


def unread(connection: Connection) -> str | None:
    """One that waits for its build, or else one that shipped with Tailkeeper and waits for its reading."""
    untried = (_c.status == "approved", _c.reading.is_(None), _c.log == "")
    return _oldest(connection, _c.status == "building") or _oldest(connection, *untried)


def record_build(
    connection: Connection, id_: str, log: str, binary: bytes | None, reading: Reading | None
) -> None:
    found = {"binary": binary, "reading": msgspec.json.encode(reading).decode()} if reading else {}
    connection.execute(submissions.update().where(_c.id == id_).values(log=log, **found))
    _move(connection, id_, ("building",), "ready" if reading else "failed")


def reject(connection: Connection, id_: str, reasons: str) -> bool:
    return _move(connection, id_, OPEN, "rejected", reasons=reasons)


def approve(connection: Connection, id_: str, declared: agents.Declared) -> None:
    """Even of one that was rejected meanwhile: the chain has the last word."""
    if _move(connection, id_, ("ready", "rejected"), "approved", reasons=""):
        agents.add(connection, declared)


def _oldest(connection: Connection, *conditions: ColumnElement[bool]) -> str | None:
    found: str | None = connection.scalar(select(_c.id).where(*conditions).order_by(_c.submitted_at).limit(1))
    return found


def _move(connection: Connection, id_: str, before: tuple[str, ...], status: Stage, **values: str) -> bool:
    values |= {} if status in OPEN else {"client": ""}
    change = submissions.update().where(_c.id == id_, _c.status.in_(before)).values(status=status, **values)
    return connection.execute(change).rowcount == 1


def _ticket(row: Row[*tuple[Any, ...]]) -> dict[str, Any]:
    # The address stays secret until it is deployed, since anyone who knows it could block it.
    shown = {"script": row.script if row.status == "approved" else None}
    return {name: row._mapping[name] for name in Ticket.__struct_fields__} | shown


def _submission(row: Row[*tuple[Any, ...]]) -> Submission:
    reading = msgspec.json.decode(row.reading, type=Reading) if row.reading else None
    return Submission(**_ticket(row), log=row.log, reading=reading)
