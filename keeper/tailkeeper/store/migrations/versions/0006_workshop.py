"""The Workshop's submissions."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "submissions",
        sa.Column("id", sa.String),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("builder", sa.String, nullable=False),
        sa.Column("source_hash", sa.String, nullable=False),
        sa.Column("submitted_at", sa.Float, nullable=False),
        sa.Column("status", sa.String, nullable=False, index=True),
        sa.Column("script", sa.String, nullable=False),
        sa.Column("reasons", sa.Text, nullable=False),
        sa.Column("seed", sa.String, nullable=False),
        sa.Column("client", sa.String, nullable=False),
        sa.Column("files", sa.JSON, nullable=False),
        sa.Column("log", sa.Text, nullable=False),
        sa.Column("binary", sa.LargeBinary),
        sa.Column("reading", sa.Text),
        sa.UniqueConstraint("script", name="uq_submissions_script"),
        sa.PrimaryKeyConstraint("id", name="pk_submissions"),
    )
