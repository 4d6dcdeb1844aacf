"""How far a pot may fall, worked out as the program does."""

from typing import NamedTuple

from msgspec import Struct

from tailkeeper_sdk.pump.maths import BPS

BUCKETS = 25
MAX_BILL_BPS = 100


class Amounts(NamedTuple):
    sol: int = 0  # lamports above rent, wrapped or not
    coin: int = 0  # base units

    def above(self, other: "Amounts") -> "Amounts":
        """Each figure less the other's, or 0."""
        return Amounts(max(0, self.sol - other.sol), max(0, self.coin - other.coin))

    def within(self, limit: "Amounts") -> bool:
        return self.sol <= limit.sol and self.coin <= limit.coin


class Caps(NamedTuple):
    step_bps: int
    day_bps: int


class Spending(Struct, frozen=True):
    """What a pot spent in each of 25 clock hours. Hour `h`, counted from 1970, is in bucket `h % 25`."""

    hour: int = 0  # the latest
    buckets: tuple[Amounts, ...] = (Amounts(),) * BUCKETS

    def add(self, now: int, fall: Amounts) -> "Spending":
        """After a step at `now` that spent `fall`. Fold receipts through this to replay the caps."""
        hour, buckets = max(self.hour, now // 3600), list(self.buckets)
        for fresh in range(self.hour + 1, hour + 1)[:BUCKETS]:
            buckets[fresh % BUCKETS] = Amounts()
        sol, coin = buckets[hour % BUCKETS]
        buckets[hour % BUCKETS] = Amounts(sol + fall.sol, coin + fall.coin)
        return Spending(hour, tuple(buckets))

    def spent(self, now: int) -> Amounts:
        """All that counts against the day cap at `now`."""
        return Amounts(*map(sum, zip(*self.add(now, Amounts()).buckets, strict=True)))


def allowance(caps: Caps, balance: Amounts, spent: Amounts) -> Amounts:
    """The most that each asset may fall in the next step, the bill included."""

    def of(balance: int, spent: int) -> int:
        return max(0, min(balance * caps.step_bps // BPS, (balance + spent) * caps.day_bps // BPS - spent))

    return Amounts(of(balance.sol, spent.sol), of(balance.coin, spent.coin))


def bill_due(bill: int, balance: Amounts, allowed: Amounts) -> int:
    """What the treasury gets of a decision's bill."""
    return min(bill, balance.sol * MAX_BILL_BPS // BPS, allowed.sol)
