"""Agent wallets and their ledgers."""

import sqlalchemy as sa
from alembic import op

from tailkeeper.store.schema import RowId

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "wallets",
        sa.Column("desk", sa.String, primary_key=True),
        sa.Column("state", sa.Text, nullable=False),
    )
    op.create_table(
        "trades",
        sa.Column("id", RowId, primary_key=True),
        sa.Column("desk", sa.String, nullable=False),
        sa.Column("signature", sa.String),
        sa.Column("key", sa.String),
        sa.Column("mint", sa.String),
        sa.Column("stake", sa.BigInteger, nullable=False),
        sa.Column("traded_at", sa.Float),
        sa.Column("detail", sa.Text, nullable=False),
        sa.UniqueConstraint("desk", "signature", name="uq_trades_desk_signature"),
        sa.UniqueConstraint("desk", "key", name="uq_trades_desk_key"),
        sa.Index("ix_trades_desk_id", "desk", "id"),
        sa.Index("ix_trades_mint", "mint"),
        sa.Index("ix_trades_traded_at", "traded_at"),
    )
