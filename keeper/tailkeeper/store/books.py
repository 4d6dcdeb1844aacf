"""The operator's income against costs, since the store began."""

from typing import NamedTuple

from sqlalchemy import Connection, func, select

from tailkeeper.store.companions import companions
from tailkeeper.store.model_usage import ALL, model_usage


class Books(NamedTuple):
    """In lamports, except the tokens."""

    income: int
    """The bills that were paid, less the builders' shares."""
    builders: int
    transactions: int
    """The fees of the companions' transactions."""
    models: dict[str, int]
    """By use. A model with no price counts in `tokens` only."""
    tokens: dict[str, int]


def totals(connection: Connection) -> Books:
    sums = select(*map(func.sum, companions.c["bills", "builders_share", "transaction_fees"]))
    bills, builders, fees = (int(each or 0) for each in connection.execute(sums).one())
    purpose = model_usage.c.purpose
    by_use = select(purpose, *map(func.sum, model_usage.c["lamports", "tokens"]))
    rows = connection.execute(by_use.where(model_usage.c.coin == ALL).group_by(purpose)).all()
    costs, tokens = ({row[0]: int(row[column]) for row in rows} for column in (1, 2))
    return Books(bills - builders, builders, fees, costs, tokens)
