"""Agents, companions, their decision logs, and transactions in flight."""

import sqlalchemy as sa
from alembic import op

from tailkeeper.store.schema import RowId

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "agents",
        sa.Column("id", RowId, primary_key=True),
        sa.Column("script", sa.String, nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("agent", sa.JSON),
        sa.Column("rules", sa.JSON),
        sa.UniqueConstraint("script", name="uq_agents_script"),
    )
    op.create_table(
        "companions",
        sa.Column("mint", sa.String, primary_key=True),
        sa.Column("memory", sa.Text, nullable=False),
        sa.Column("standing", sa.Text),
        sa.Column("unbilled", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "decisions",
        sa.Column("mint", sa.String, primary_key=True),
        sa.Column("index", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("record", sa.Text, nullable=False),
        sa.Column("hash", sa.String, nullable=False),
        sa.Column("signature", sa.String, nullable=False),
        sa.Column("status", sa.String),
        sa.Column("decide", sa.String),
        sa.Column("step", sa.String),
        sa.Column("journal", sa.Text),
        sa.Column("key", sa.String, nullable=False),
        sa.Column("seq", sa.BigInteger),
        sa.Index("ix_decisions_mint_key_seq", "mint", "key", "seq"),
        sa.Index("ix_decisions_mint_status_index", "mint", "status", "index"),
    )
    op.create_table(
        "sends",
        sa.Column("signature", sa.String, primary_key=True),
        sa.Column("raw", sa.LargeBinary, nullable=False),
        sa.Column("last_valid_height", sa.BigInteger, nullable=False),
        sa.Column("mint", sa.String, nullable=False),
        sa.Column("fee", sa.BigInteger, nullable=False),
        sa.Column("rent", sa.BigInteger, nullable=False),
        sa.Index("ix_sends_mint", "mint"),
    )
