"""Running totals, and the rates that come from them. No rate is shown without its count and interval."""

import math
from typing import NamedTuple, Self

from tailkeeper.desks.follow import Track
from tailkeeper_sdk.pump.maths import BPS
from tailkeeper_sdk.replies.desks import Interval, Rate

_Z = 1.96  # every interval is 95%
# Student's t for 1 to 5 degrees of freedom. Past them, the series in `_student` is within 2%.
_SMALL_T = (12.706, 4.303, 3.182, 2.776, 2.571)


class Tally(NamedTuple):
    """Whole numbers only, so that what was added can be taken away again exactly."""

    hits: int = 0
    misses: int = 0
    voids: int = 0
    closed: int = 0
    """Followed to the end, so without the void ones."""
    peak_sum: int = 0
    trades: int = 0
    return_sum: int = 0
    return_squares: int = 0

    @classmethod
    def of(cls, track: Track) -> Self:
        hit, void = track.hit_at is not None, track.outcome == "void"
        closed = track.outcome is not None and not void
        bps = track.paper.return_bps
        trade = (0, 0, 0) if bps is None else (1, bps, bps * bps)
        return cls(int(hit), int(closed and not hit), int(void), int(closed), closed * track.peak_bps, *trade)

    def plus(self, other: "Tally", sign: int = 1) -> "Tally":
        return Tally(*(mine + sign * theirs for mine, theirs in zip(self, other, strict=True)))

    @property
    def decided(self) -> int:
        return self.hits + self.misses

    def rate(self) -> Rate:
        decided, trades = self.decided, self.trades
        return Rate(
            decided,
            self.hits,
            round(self.hits / decided, 4) if decided else None,
            wilson(self.hits, decided) if decided else None,
            trades,
            round(self.return_sum / trades / BPS, 4) if trades else None,
            self._return_interval() if trades > 1 else None,
        )

    def _return_interval(self) -> Interval:
        count = self.trades
        variance = (count * self.return_squares - self.return_sum**2) / (count * (count - 1))
        mean, margin = self.return_sum / count, _student(count - 1) * math.sqrt(variance / count)
        return round(max(-1.0, (mean - margin) / BPS), 4), round((mean + margin) / BPS, 4)


def wilson(hits: int, count: int) -> Interval:
    centre = hits + _Z**2 / 2
    margin = _Z * math.sqrt(hits * (count - hits) / count + _Z**2 / 4)
    return abs(round((centre - margin) / (count + _Z**2), 4)), round((centre + margin) / (count + _Z**2), 4)


def _student(freedom: int) -> float:
    if freedom <= len(_SMALL_T):
        return _SMALL_T[freedom - 1]
    return _Z + 2.372 / freedom + 2.823 / freedom**2


def describe(rate: Rate) -> str:
    """Such as `42% hit (21 of 50; 29% to 56%), -3.1% a trade after costs (-12.0% to +5.8%)`."""
    if rate.hit_interval is None:
        return "none decided yet"
    low, high = rate.hit_interval
    words = f"{rate.hit_rate:.0%} hit ({rate.hits} of {rate.decided}; {low:.0%} to {high:.0%})"
    if rate.return_after_costs is not None:
        words += f", {rate.return_after_costs:+.1%} a trade after costs"
    if rate.return_interval is not None:
        words += " ({:+.1%} to {:+.1%})".format(*rate.return_interval)
    return words
