"""How much an armed desk may buy."""

from itertools import accumulate
from typing import NamedTuple

from tailkeeper.desks.exits import ExitRules
from tailkeeper.trading.funds import DAY_S, total, within
from tailkeeper.trading.reasons import Reason
from tailkeeper.trading.wallet import Wallet
from tailkeeper_sdk.pump.maths import BPS

OVERHEAD = 15_000_000  # what a transaction may cost in fees and rent
LEAST_BUY = 1_000_000


class Limits(NamedTuple):
    buy: int
    share_bps: int
    positions: int
    day: int
    loss: int
    coin: int
    reserve: int
    slippage_bps: int
    widest_slippage_bps: int
    exits: ExitRules

    @property
    def worst_day(self) -> int:
        return self.loss + self.positions * (self.buy + OVERHEAD)


def trading_sol(wallet: Wallet, limits: Limits) -> int:
    return max(wallet.sol.principal + wallet.sol.profit - wallet.invested - limits.reserve, 0)


def recent_loss(wallet: Wallet, now: float) -> int:
    """The fall from the best point of the last day, so that an earlier profit hides no loss."""
    return max(accumulate((-each.amount for each in reversed(within(wallet.results, DAY_S, now))), initial=0))


def size_buy(wallet: Wallet, limits: Limits, mint: str | None, in_coin: int, now: float) -> int | Reason:
    """The most that it may spend on a coin into which all desks have put `in_coin`."""
    stops = (
        (wallet.armed_at is None, Reason.NOT_ARMED),
        (now < wallet.losing_until, Reason.LOSS_LIMIT),
        (now < wallet.failing_until, Reason.FAILING),
        (mint in wallet.positions, Reason.ALREADY_HELD),
        (len(wallet.positions) >= limits.positions, Reason.POSITIONS),
    )
    if stop := next((reason for holds, reason in stops if holds), None):
        return stop
    rooms = {
        Reason.RESERVE: trading_sol(wallet, limits) * limits.share_bps // BPS,
        Reason.DAY_LIMIT: limits.day - total(wallet.buys, DAY_S, now),
        Reason.COIN_LIMIT: limits.coin - in_coin,
    }
    tightest = min(rooms, key=rooms.__getitem__)
    return min(limits.buy, rooms[tightest]) if rooms[tightest] >= LEAST_BUY else tightest


def least_tokens(quoted: int, cap: int, called_cap: int, slippage_bps: int) -> int | Reason:
    """Slippage counts from the better of two prices: the call's, and the one just read."""
    least = max(quoted, quoted * cap // called_cap) * BPS // (BPS + slippage_bps)
    return Reason.PRICE_MOVED if least > quoted else max(least, 1)
