"""Sessions, launches that are under way, and the prices of coins with a desk only."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "sessions",
        sa.Column("digest", sa.String),
        sa.Column("wallet", sa.String, nullable=False),
        sa.Column("expires_at", sa.Float, nullable=False, index=True),
        sa.PrimaryKeyConstraint("digest", name="pk_sessions"),
    )
    op.create_table(
        "launches",
        sa.Column("mint", sa.String),
        sa.Column("launcher", sa.String, nullable=False, index=True),
        sa.Column("mint_key", sa.LargeBinary, nullable=False),
        sa.Column("plan", sa.Text, nullable=False),
        sa.Column("archetype", sa.String, nullable=False),
        sa.Column("directive", sa.Text, nullable=False),
        sa.Column("touched_at", sa.Float, nullable=False),
        sa.Column("closed", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("mint", name="pk_launches"),
    )
    op.create_table(
        "prices",
        sa.Column("mint", sa.String),
        sa.Column("at", sa.Float),
        sa.Column("price", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("mint", "at", name="pk_prices"),
    )
