"""Whose money it is: the dev's principal, and earnings that unlock slowly. One `Funds` counts one asset."""

from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from tailkeeper_sdk.pump.maths import BPS
from tailkeeper_sdk.replies.trading import Withdrawable

DAY_S = 86_400
LOCK_S = 3 * DAY_S
DAILY_BPS = 500


class Dated(NamedTuple):
    at: float
    amount: int


Recent = tuple[Dated, ...]


def within(recent: Recent, seconds: float, now: float) -> Recent:
    return tuple(each for each in recent if now - each.at < seconds)


def total(recent: Recent, seconds: float, now: float) -> int:
    return sum(each.amount for each in within(recent, seconds, now))


class Funds(Struct, frozen=True, omit_defaults=True):
    """What is in positions is counted at its cost."""

    principal: int = 0
    profit: int = 0
    """Earnings that may be traded."""
    income: int = 0
    """Earnings that never are."""
    earned: int = 0
    """All earnings to date."""
    locked: Recent = ()
    paid: Recent = ()
    """Earnings that were withdrawn lately."""

    @property
    def held(self) -> int:
        return self.principal + self.profit + self.income


def deposit(funds: Funds, amount: int) -> Funds:
    return replace(funds, principal=funds.principal + amount)


def receive(funds: Funds, amount: int, now: float) -> Funds:
    """Any change that is neither the dev's deposit nor a trade's result."""
    if amount <= 0:
        return _lose(funds, -amount)
    return _lock(replace(funds, income=funds.income + amount), amount, now)


def realise(funds: Funds, result: int, now: float) -> Funds:
    if result <= 0:
        return _lose(funds, -result)
    return _lock(replace(funds, profit=funds.profit + result), result, now)


def withdrawable(funds: Funds, tied_up: int, now: float) -> Withdrawable:
    """`tied_up` is trading SOL that cannot leave. It is principal first, since that bears a loss first."""
    locked = total(funds.locked, LOCK_S, now)
    allowance = (funds.earned - locked) * DAILY_BPS // BPS - total(funds.paid, DAY_S, now)
    tied_profit = min(max(tied_up - funds.principal, 0), funds.profit)
    # Earnings that were lost or are tied up count against the unlocked ones.
    unlocked = funds.profit + funds.income - tied_profit - locked
    return Withdrawable(max(funds.principal - tied_up, 0), max(min(allowance, unlocked), 0))


def pay_out(funds: Funds, amount: int, free_principal: int, now: float) -> Funds:
    principal = min(amount, free_principal, funds.principal)
    earnings = amount - principal
    income = min(earnings, funds.income)
    return replace(
        funds,
        principal=funds.principal - principal,
        income=funds.income - income,
        profit=funds.profit - (earnings - income),
        paid=(*within(funds.paid, DAY_S, now), Dated(now, earnings)) if earnings else funds.paid,
    )


def _lose(funds: Funds, amount: int) -> Funds:
    principal = min(amount, funds.principal)
    profit = min(amount - principal, funds.profit)
    income = funds.income - (amount - principal - profit)
    return replace(funds, principal=funds.principal - principal, profit=funds.profit - profit, income=income)


def _lock(funds: Funds, amount: int, now: float) -> Funds:
    locked, lot = within(funds.locked, LOCK_S, now), Dated(now, amount)
    # One lot a minute, at its latest time, so that a stranger's dust cannot grow the list.
    if locked and locked[-1].at // 60 == now // 60:
        locked, lot = locked[:-1], Dated(max(now, locked[-1].at), locked[-1].amount + amount)
    return replace(funds, earned=funds.earned + amount, locked=(*locked, lot))
