"""The models' budgets, the operator's books, and who wrote a journal sentence."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "model_usage",
        sa.Column("purpose", sa.String, primary_key=True),
        sa.Column("coin", sa.String, primary_key=True),
        sa.Column("hour", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("tokens", sa.BigInteger, nullable=False),
        sa.Column("lamports", sa.BigInteger, nullable=False),
    )
    for name in ("bills", "builders_share", "transaction_fees"):
        op.add_column("companions", sa.Column(name, sa.BigInteger, nullable=False, server_default="0"))
    op.add_column("decisions", sa.Column("narrator", sa.String))
