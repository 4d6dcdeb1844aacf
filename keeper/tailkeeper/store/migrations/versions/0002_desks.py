"""Desks, their calls and logs, and the digests."""

import sqlalchemy as sa
from alembic import op

from tailkeeper.store.schema import RowId

revision = "0002"
down_revision = "0001"

_TOTALS = ("calls", "hits", "misses", "voids", "closed", "peak_sum", "trades", "return_sum", "return_squares")
_INDEXES = (
    ("desks", "standing", "calls", "mint"),
    ("tracks", "mint"),
    ("tracks", "observed", "done_at"),
    ("tracks", "missed_bps", "done_at"),
    ("tracks", "origin", "done_at"),
    ("calls", "track"),
    ("calls", "at"),
    ("calls", "desk", "id"),
    ("desk_log", "desk", "id"),
)


def upgrade() -> None:
    op.create_table(
        "desks",
        sa.Column("mint", sa.String, sa.ForeignKey("coins.mint", name="fk_desks_mint"), primary_key=True),
        sa.Column("mode", sa.String, nullable=False),
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in _TOTALS),
        sa.Column("standing", sa.Float, nullable=False),
        sa.Column("best_mint", sa.String),
        sa.Column("best_ticker", sa.String),
        sa.Column("best_bps", sa.BigInteger),
    )
    op.create_table(
        "tracks",
        sa.Column("id", RowId, primary_key=True),
        sa.Column("mint", sa.String, nullable=False),
        sa.Column("origin", sa.String, nullable=False),
        sa.Column("first", sa.Boolean, nullable=False),
        sa.Column("observed", sa.Boolean, nullable=False),
        sa.Column("sighting", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("missed_bps", sa.BigInteger),
        sa.Column("done_at", sa.Float),
    )
    op.create_table(
        "calls",
        sa.Column("id", RowId, primary_key=True),
        sa.Column("desk", sa.String, sa.ForeignKey("desks.mint", name="fk_calls_desk"), nullable=False),
        sa.Column("track", RowId, sa.ForeignKey("tracks.id", name="fk_calls_track"), nullable=False),
        sa.Column("at", sa.Float, nullable=False),
        sa.Column("why", sa.Text, nullable=False),
        sa.Column("model", sa.String),
        sa.Column("think_s", sa.Float),
        sa.Column("trade_id", sa.BigInteger),
        sa.Column("unbought", sa.String),
    )
    op.create_table(
        "desk_log",
        sa.Column("id", RowId, primary_key=True),
        sa.Column("desk", sa.String, nullable=False),
        sa.Column("at", sa.Float, nullable=False),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("thinker", sa.String),
        sa.Column("think_s", sa.Float),
    )
    op.create_table(
        "digests",
        sa.Column("day", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("digest", sa.Text, nullable=False),
    )
    for table, *columns in _INDEXES:
        op.create_index(f"ix_{table}_{'_'.join(columns)}", table, columns)
