"""A replay's summary as rows of text, and as one HTML file that loads nothing."""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import accumulate
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from tailkeeper.replay.summary import Called, Summary
from tailkeeper_sdk.replies.desks import Interval, Rate

RATE_HEADINGS = ("Decided", "Hit", "Interval", "After costs", "Interval")
_GRID_LINES = 4


class Curve(NamedTuple):
    """Places are percentages of the plot, from its top left corner."""

    points: list[tuple[float, float]]
    grid: list[tuple[float, float]]
    """Each line's place and value."""
    zero: float


def moment(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%d %H:%M")


def percent(value: float | None, sign: str = "") -> str:
    return "-" if value is None else f"{value:{sign}.1%}"


def rate_cells(rate: Rate) -> tuple[str, ...]:
    hit, gain = percent(rate.hit_rate), percent(rate.return_after_costs, "+")
    return str(rate.decided), hit, _span(rate.hit_interval), gain, _span(rate.return_interval, "+")


def rows(summary: Summary) -> list[tuple[str, str, str]]:
    """A label, a figure, and what qualifies it."""
    skipped = ", ".join(f"{reason}: {count:,}" for reason, count in summary.skipped.items())
    cut = f", {summary.cut_short} missed as the tape ended" if summary.cut_short else ""
    hit, gain = _span(summary.hit_interval), _span(summary.return_interval, "+")
    hours = (summary.end - summary.start) / 3_600
    return [
        ("Tape", f"{hours:,.1f} h", f"{moment(summary.start)} to {moment(summary.end)} UTC"),
        ("Launches", f"{summary.launches:,}", skipped and f"left out: {skipped}"),
        ("Base rate", percent(summary.base_rate), f"of {summary.candidates:,} candidates, at first sight"),
        ("Calls", f"{summary.calls:,}", f"by one {summary.archetype} desk; {summary.void} void{cut}"),
        ("Hit rate", percent(summary.hit_rate), f"{summary.hits} of {summary.decided}; interval {hit}"),
        (
            "Return after costs",
            percent(summary.return_after_costs, "+"),
            f"each of {summary.trades} paper trades; interval {gain}",
        ),
        *(("Setting", "", f"{name}={value}") for name, value in summary.settings.items()),
    ]


def html(summary: Summary) -> str:
    pages = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    pages.filters |= {"moment": moment, "percent": percent, "cells": rate_cells}
    return pages.get_template("report.html").render(
        summary=summary, rows=rows(summary), headings=RATE_HEADINGS, curve=_cumulative(summary.called)
    )


def _span(interval: Interval | None, sign: str = "") -> str:
    return "-" if interval is None else " to ".join(f"{end:{sign}.0%}" for end in interval)


def _cumulative(called: Sequence[Called]) -> Curve | None:
    returns = [call.return_after_costs for call in called if call.return_after_costs is not None]
    if not returns:
        return None
    totals = list(accumulate(returns, initial=0.0))
    top, height = max(totals), (max(totals) - min(totals)) or 1

    def place(value: float) -> float:
        return round(100 * (top - value) / height, 2)

    points = [(round(100 * trade / len(returns), 2), place(total)) for trade, total in enumerate(totals)]
    levels = (top - height * line / _GRID_LINES for line in range(_GRID_LINES + 1))
    return Curve(points, [(place(level), level) for level in levels], place(0))
