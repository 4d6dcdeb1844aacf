"""The shared record: what every desk's calls and skips have shown, in numbers and in words."""

from collections.abc import Sequence

from tailkeeper.desks.calibration import shifts
from tailkeeper.desks.patterns import Totals
from tailkeeper.desks.rates import describe
from tailkeeper_sdk.replies.desks import Rate, Skip
from tailkeeper_sdk.replies.record import Group, Insights, Record, SameHours, Shift

HEADING = "What the pad's record says"
_PATTERNS_SHOWN = 3


def build_record(totals: Totals, misses: list[Skip], *, now: float, days: float, calibrating: bool) -> Record:
    def rates(group: Group) -> dict[str, Rate]:
        return {name: tally.rate() for name, tally in totals.group(group).items()}

    insights = Insights(
        calls=totals.get("origin", "calls").rate(),
        skips=totals.get("origin", "skips").rate(),
        by_band=rates("band"),
        by_thinker=rates("thinker"),
        same_hours=_same_hours(totals),
        by_tag=rates("tag"),
        by_stage=rates("stage"),
        by_hour=rates("hour"),
        biggest_misses=misses,
    )
    patterns = shifts(totals)
    in_force = [shift for shift in patterns if shift.points and calibrating]
    return Record(now, days, insights, in_force, _lines(insights, patterns, days, calibrating))


def _same_hours(totals: Totals) -> SameHours | None:
    model, screen = totals.group("model by hour"), totals.group("screen by hour")
    pairs = [(model[hour], screen[hour]) for hour in model if hour in screen]
    if not pairs:
        return None
    weights = [one.decided + other.decided for one, other in pairs]

    def weighted(side: int) -> tuple[float, int]:
        tallies = [pair[side] for pair in pairs]
        rate = sum(w * tally.hits / tally.decided for w, tally in zip(weights, tallies, strict=True))
        return round(rate / sum(weights), 4), sum(tally.decided for tally in tallies)

    return SameHours(len(pairs), *weighted(0), *weighted(1))


def _lines(insights: Insights, patterns: Sequence[Shift], days: float, calibrating: bool) -> list[str]:
    lines = [
        f"{HEADING} (the last {days:g} days):",
        f"- Calls: {describe(insights.calls)}.",
        f"- Launches passed over: {describe(insights.skips)}.",
    ]
    more = [shift for shift in patterns if shift.lift > 0]
    less = [shift for shift in reversed(patterns) if shift.lift < 0]
    for label, found in (("more", more), ("less", less)):
        if found:
            named = (f"{s.name} ({s.hits / s.decided:.0%} of {s.decided})" for s in found[:_PATTERNS_SHOWN])
            lines.append(f"- Hit {label} often: {'; '.join(named)}.")
    if more or less:
        lines.append(f"- The scores {'already' if calibrating else 'do not'} include these patterns.")
    return lines
