"""How the shared record moves the score."""

from collections.abc import Iterable

from msgspec.structs import replace

from tailkeeper.desks.patterns import Totals, patterns_of
from tailkeeper.hunt.score import clamp
from tailkeeper_sdk.replies.market import Sighting
from tailkeeper_sdk.replies.record import Group, Shift

MIN_N = 8
MAX_PATTERN = 8
SHRINK = 12
MAX_DELTA = 15
POINTS_PER_RATE = 25  # a pattern that hits 4 points of percent over the base rate is worth one of score
_GROUPS: tuple[Group, ...] = ("tag", "stage", "hour")


def shifts(totals: Totals) -> list[Shift]:
    """Every pattern that has been seen often enough, the best first."""
    everything = totals.get("origin", "all")
    found = []
    for group in _GROUPS:
        for name, tally in totals.group(group).items():
            if tally.decided >= MIN_N:
                base = everything.hits / everything.decided
                lift = (tally.hits + SHRINK * base) / (tally.decided + SHRINK) - base
                points = _within(MAX_PATTERN, round(POINTS_PER_RATE * lift))
                found.append(Shift(group, name, points, tally.hits, tally.decided, round(lift, 4)))
    return sorted(found, key=lambda shift: -shift.lift)


def calibrate(sightings: Iterable[Sighting], in_force: Iterable[Shift]) -> list[Sighting]:
    """Moves each score and ranks them again."""
    by_pattern = {(shift.group, shift.name): shift for shift in in_force}
    moved = []
    for sighting in sightings:
        applied = [by_pattern[pattern] for pattern in patterns_of(sighting) if pattern in by_pattern]
        score = clamp(sighting.base + _within(MAX_DELTA, sum(shift.points for shift in applied)))
        moved.append(replace(sighting, score=score, notes=tuple(shift.note for shift in applied)))
    return sorted(moved, key=lambda sighting: -sighting.score)


def _within(limit: int, points: int) -> int:
    return max(-limit, min(limit, points))
