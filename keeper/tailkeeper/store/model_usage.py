"""What the models were asked, by the hour: the ground of their budgets."""

from typing import NamedTuple

from sqlalchemy import BigInteger, Column, Connection, String, Table, delete, func, insert, select, update

from tailkeeper.store.schema import metadata

model_usage = Table(
    "model_usage",
    metadata,
    Column("purpose", String, primary_key=True),
    Column("coin", String, primary_key=True),
    Column("hour", BigInteger, primary_key=True, autoincrement=False),
    Column("tokens", BigInteger, nullable=False),
    Column("lamports", BigInteger, nullable=False),
)
# The rows that sum all coins. They are kept for good; a coin's own go when they no longer count.
ALL = ""
# This hour and the 24 before it, so that no span of a day holds more than the budget.
_HOURS_BACK = 24


class Account(NamedTuple):
    purpose: str
    coin: str | None
    hour: int


class Budget(NamedTuple):
    """Tokens in a day."""

    in_all: int
    each_coin: int


def reserve(connection: Connection, account: Account, tokens: int, lamports: int, budget: Budget) -> bool:
    """Books them, unless that would pass the budget."""
    limits = {ALL: budget.in_all} | ({account.coin: budget.each_coin} if account.coin else {})
    for coin, limit in limits.items():
        used = select(func.sum(model_usage.c.tokens)).filter_by(purpose=account.purpose, coin=coin)
        if (
            connection.scalar(used.where(model_usage.c.hour >= account.hour - _HOURS_BACK)) or 0
        ) + tokens > limit:
            return False
    add(connection, account, tokens, lamports)
    return True


def add(connection: Connection, account: Account, tokens: int, lamports: int) -> None:
    more = {"tokens": model_usage.c.tokens + tokens, "lamports": model_usage.c.lamports + lamports}
    for coin in [ALL, account.coin] if account.coin else [ALL]:
        whose = {"purpose": account.purpose, "coin": coin}
        if connection.execute(
            update(model_usage).filter_by(**whose, hour=account.hour).values(more)
        ).rowcount:
            continue
        connection.execute(
            insert(model_usage), {**whose, "hour": account.hour, "tokens": tokens, "lamports": lamports}
        )
        if coin != ALL:
            old = model_usage.c.hour < account.hour - _HOURS_BACK
            connection.execute(delete(model_usage).filter_by(**whose).where(old))
