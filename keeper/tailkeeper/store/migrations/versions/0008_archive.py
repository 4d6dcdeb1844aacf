"""The index of archived decision records."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "archived",
        sa.Column("mint", sa.String),
        sa.Column("start", sa.BigInteger, autoincrement=False),
        sa.Column("stop", sa.BigInteger, nullable=False),
        sa.Column("sha256", sa.String, nullable=False),
        sa.PrimaryKeyConstraint("mint", "start", name="pk_archived"),
    )
