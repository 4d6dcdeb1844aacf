"""Which sale a position needs, and at what slippage."""

from msgspec.structs import replace

from tailkeeper.desks.exits import ExitRules, exit_for
from tailkeeper.trading.limits import Limits
from tailkeeper.trading.wallet import Position, Sale
from tailkeeper_sdk.pump.maths import BPS, TOKEN_UNIT
from tailkeeper_sdk.replies.trading import SaleReason

DUST = 1_000 * TOKEN_UNIT  # the programs refuse a sale that fetches next to nothing
_LEAST_WIDENED_BPS = 100
_CLOCK_SLACK_S = 60


def share(position: Position, why: SaleReason, bps: int) -> Sale:
    """Neither the sale nor what it leaves is dust."""
    tokens = max(position.tokens * bps // BPS, DUST)
    return Sale(why, position.tokens if position.tokens - tokens < DUST else tokens)


def want(position: Position, sale: Sale) -> Position:
    """Only a larger sale takes the place of one that stands."""
    standing = position.wanted
    return position if standing and standing.tokens >= sale.tokens else replace(position, wanted=sale)


def due(position: Position, rules: ExitRules, price: int | None, graduated: bool, now: float) -> Sale | None:
    """With no price, only the end of the window can bring a new sale."""
    if graduated:
        return want(position, share(position, "graduated", BPS)).wanted
    # Bought by a clock that has been set back since, so its age is unknown.
    undated = position.opened_at > now + _CLOCK_SLACK_S
    exit_ = exit_for(
        rules,
        entry=position.entry,
        peak=position.peak if price else position.entry,
        price=price or position.entry,
        took_profit=position.took_profit,
        now=now,
        closes_at=now if undated else position.closes_at,
    )
    return (want(position, share(position, *exit_)) if exit_ else position).wanted


def slippage_bps(failures: int, limits: Limits) -> int:
    """It doubles with each failure, up to the widest."""
    if not failures:
        return limits.slippage_bps
    return min(max(limits.slippage_bps, _LEAST_WIDENED_BPS) << min(failures, 16), limits.widest_slippage_bps)


def is_stuck(position: Position, limits: Limits) -> bool:
    failures = position.failures
    return failures > 0 and slippage_bps(failures - 1, limits) == limits.widest_slippage_bps
