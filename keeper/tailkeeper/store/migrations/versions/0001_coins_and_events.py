"""Coins and events."""

import sqlalchemy as sa
from alembic import op

from tailkeeper.store.schema import RowId

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "coins",
        sa.Column("id", RowId),
        sa.Column("mint", sa.String, nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("ticker", sa.String, nullable=False),
        sa.Column("dev", sa.String, nullable=False),
        sa.Column("adopted_at", sa.Float, nullable=False),
        sa.Column("archetype", sa.String, nullable=False),
        sa.Column("directive", sa.Text, nullable=False),
        sa.Column("script", sa.String),
        sa.PrimaryKeyConstraint("id", name="pk_coins"),
        sa.UniqueConstraint("mint", name="uq_coins_mint"),
    )
    op.create_table(
        "events",
        sa.Column("id", RowId, primary_key=True),
        sa.Column("at", sa.Float, nullable=False),
        sa.Column("type", sa.String, nullable=False),
        sa.Column("mint", sa.String),
        sa.Column("data", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
