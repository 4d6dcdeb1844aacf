"""Where things go on a chart. Places are percentages of its box, so its text keeps its size on a phone."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

_MARGIN = 0.12
_LEAST_MARGIN = 0.025  # of the price, so that no two levels read the same
_MOST_LEVELS = 6


class Mark(NamedTuple):
    at: float
    kind: str
    title: str


class PriceChart(NamedTuple):
    line: str
    """An SVG path."""
    marks: list[tuple[float, float, Mark]]
    levels: list[tuple[float, int]]
    times: list[tuple[float, float]]
    first: int
    last: int


def sparkline(values: Sequence[int]) -> str:
    """The points of an SVG polyline."""
    low, high, gaps = min(values), max(values), max(len(values) - 1, 1)
    heights = (90 - 80 * (value - low) / (high - low) if high > low else 50 for value in values)
    return " ".join(f"{100 * index / gaps:.0f},{height:.0f}" for index, height in enumerate(heights))


def _round_levels(low: float, high: float) -> range:
    steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    step = next(step for step in steps if step * _MOST_LEVELS >= high - low)
    return range((int(low) // step + 1) * step, math.ceil(high), step)


def price_chart(points: Iterable[tuple[float, int]], marks: Iterable[Mark], now: float) -> PriceChart | None:
    """Marks from before the first price are left out."""
    known = sorted(points, key=lambda point: point[0])
    if not known:
        return None
    times, prices = [at for at, _ in known], [price for _, price in known]
    end = max(now, times[-1], times[0] + 1)
    margin = max((max(prices) - min(prices)) * _MARGIN, max(prices) * _LEAST_MARGIN, 1)
    low, high = max(0, min(prices) - margin), max(prices) + margin

    def x(at: float) -> float:
        return round(100 * (min(at, end) - times[0]) / (end - times[0]), 2)

    def y(price: float) -> float:
        return round(100 * (high - price) / (high - low), 2)

    def on_line(at: float) -> float:
        after = bisect_right(times, at)
        if after == len(times):
            return y(prices[-1])
        along = (at - times[after - 1]) / (times[after] - times[after - 1])
        return y(prices[after - 1] + along * (prices[after] - prices[after - 1]))

    return PriceChart(
        line=f"M0,{y(prices[0])}" + "".join(f"L{x(at)},{y(price)}" for at, price in known) + "H100",
        marks=[(x(mark.at), on_line(mark.at), mark) for mark in marks if mark.at >= times[0]],
        levels=[(y(level), level) for level in _round_levels(low, high)],
        times=[(x(at), at) for at in (times[0], (times[0] + end) / 2, end)],
        first=prices[0],
        last=prices[-1],
    )
