"""Keepers that share a database, and their leases."""

import sqlalchemy as sa
from alembic import op

from tailkeeper.store.schema import RowId

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "keepers",
        sa.Column("id", sa.String),
        sa.Column("address", sa.String, nullable=False),
        sa.Column("until", sa.Float, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_keepers"),
    )
    op.create_table(
        "leases",
        sa.Column("token", RowId, primary_key=True),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("holder", sa.String, nullable=False),
        sa.UniqueConstraint("name", name="uq_leases_name"),
        sqlite_autoincrement=True,
    )
