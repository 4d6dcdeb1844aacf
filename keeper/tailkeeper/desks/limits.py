"""How much a desk may call, whoever does its thinking."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

HOUR_S = 3_600
Limit = Literal["hourly", "open"]


class CallLimits(NamedTuple):
    per_hour: int
    open: int
    window_s: float


class PastCall(NamedTuple):
    at: float
    mint: str


def limit_reached(limits: CallLimits, calls: Sequence[PastCall], open_calls: int, now: float) -> Limit | None:
    """`calls` are oldest first. The hour rolls, so no sixty minutes hold more than the limit."""
    if len(calls) >= limits.per_hour and now - calls[-limits.per_hour].at < HOUR_S:
        return "hourly"
    return "open" if open_calls >= limits.open else None


def called_lately(limits: CallLimits, calls: Sequence[PastCall], now: float) -> set[str]:
    """The mints that the desk may not call again yet."""
    return {call.mint for call in calls if now - call.at < limits.window_s}
