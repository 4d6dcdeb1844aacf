"""When a position is sold. Paper trades and armed desks obey this one rule."""

from typing import NamedTuple

from tailkeeper_sdk.pump.maths import BPS
from tailkeeper_sdk.replies.desks import ExitReason


class ExitRules(NamedTuple):
    stop_bps: int
    take_bps: int
    take_share_bps: int
    trail_bps: int
    """How far under its peak the rest is sold, once profit has been taken."""


class Exit(NamedTuple):
    reason: ExitReason
    share_bps: int
    """Of the tokens that are still held."""


def exit_for(
    rules: ExitRules, *, entry: int, peak: int, price: int, took_profit: bool, now: float, closes_at: float
) -> Exit | None:
    """The three prices are in any one unit, such as market cap. `peak` is the highest since the entry."""
    if now >= closes_at:
        return Exit("window", BPS)
    if price * BPS <= entry * (BPS - rules.stop_bps):
        return Exit("stop", BPS)
    if took_profit:
        return Exit("trail", BPS) if price * BPS <= peak * (BPS - rules.trail_bps) else None
    if price * BPS >= entry * (BPS + rules.take_bps):
        return Exit("take_profit", rules.take_share_bps)
    return None
