"""The desks' tables.

Desks that call a coin at the same moment share one track, so following it costs the same for one
desk as for a thousand. A skip is a track that no call points to.
"""

from typing import Any

import msgspec
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    Row,
    String,
    Table,
    Text,
)

from tailkeeper.desks.follow import Track
from tailkeeper.desks.rates import Tally
from tailkeeper.store.schema import RowId, metadata
from tailkeeper_sdk.replies.market import Sighting

AnyRow = Row[*tuple[Any, ...]]

desks = Table(
    "desks",
    metadata,
    Column("mint", String, ForeignKey("coins.mint"), primary_key=True),
    Column("mode", String, nullable=False, default="calls"),
    Column("calls", BigInteger, nullable=False, default=0),
    *(Column(name, BigInteger, nullable=False, default=0) for name in Tally._fields),
    # The low end of the hit rate's interval, so that one lucky call does not lead the board.
    Column("standing", Float, nullable=False, default=0),
    Column("best_mint", String),
    Column("best_ticker", String),
    Column("best_bps", BigInteger),
    Index(None, "standing", "calls", "mint"),
)

tracks = Table(
    "tracks",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("mint", String, nullable=False, index=True),
    Column("origin", String, nullable=False),
    Column("first", Boolean, nullable=False),
    Column("observed", Boolean, nullable=False),  # the first of its origin, and so part of the record
    Column("sighting", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("missed_bps", BigInteger),  # the peak of a skip that hit
    Column("done_at", Float),
    Index(None, "observed", "done_at"),
    Index(None, "missed_bps", "done_at"),
    Index(None, "origin", "done_at"),
)

calls = Table(
    "calls",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("desk", String, ForeignKey("desks.mint"), nullable=False),
    Column("track", RowId, ForeignKey("tracks.id"), nullable=False, index=True),
    Column("at", Float, nullable=False, index=True),
    Column("why", Text, nullable=False),
    Column("model", String),
    Column("think_s", Float),
    Column("trade_id", BigInteger),
    Column("unbought", String),
    Index(None, "desk", "id"),
)

desk_log = Table(
    "desk_log",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("desk", String, nullable=False),
    Column("at", Float, nullable=False),
    Column("kind", String, nullable=False),
    Column("text", Text, nullable=False),
    Column("thinker", String),
    Column("think_s", Float),
    Index(None, "desk", "id"),
)

digests = Table(
    "digests",
    metadata,
    Column("day", Integer, primary_key=True, autoincrement=False),  # days since 1970
    Column("digest", Text, nullable=False),
)

decode_sighting = msgspec.json.Decoder(Sighting).decode
decode_track = msgspec.json.Decoder(Track).decode


def encode(value: object) -> str:
    return msgspec.json.encode(value).decode()


def tally_of(row: AnyRow) -> Tally:
    return Tally(*(row._mapping[name] for name in Tally._fields))
