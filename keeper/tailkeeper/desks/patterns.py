"""What the shared record counts: each finished call or skip adds to a few running totals."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tailkeeper.desks.follow import Track
from tailkeeper.desks.rates import Tally
from tailkeeper.hunt.parts import STAGE
from tailkeeper_sdk.replies.desks import Origin, Thinker
from tailkeeper_sdk.replies.market import Sighting
from tailkeeper_sdk.replies.record import Group

THINKERS: tuple[Thinker, ...] = ("model", "screen")
Pattern = tuple[Group, str]

_STAGE_EDGES = (0.2, 0.35, 0.5, 0.7)
_STAGES = tuple(f"{span}% of the curve" for span in ("0-20", "20-35", "35-50", "50-70", "70-100"))


class Observation(NamedTuple):
    """However many desks called a coin, each kind of thinker's first call is its only one here."""

    sighting: Sighting
    origin: Origin
    first: bool
    """False where the other kind of thinker had already called the coin."""
    track: Track


def hour_of(at: float) -> str:
    return f"{int(at // 3_600 % 24):02}:00 UTC"


def band_of(score: int) -> str:
    low = min(score, 99) // 10 * 10
    return f"{low:02}-{100 if low == 90 else low + 9:02}"


def patterns_of(sighting: Sighting) -> Iterator[Pattern]:
    """The patterns that can move a score. The curve's stage counts once, and not again as a tag."""
    yield from (("tag", tag.key) for tag in sighting.tags if tag.part != STAGE.name)
    yield "stage", _STAGES[bisect_right(_STAGE_EDGES, sighting.progress)]
    yield "hour", hour_of(sighting.at)


class Totals:
    """Observations go in as they finish and come out as they grow old, so a refresh never recounts."""

    def __init__(self) -> None:
        self._groups: defaultdict[Group, dict[str, Tally]] = defaultdict(dict)

    def count(self, observation: Observation, sign: int = 1) -> None:
        tally = Tally.of(observation.track)
        for group, name in _counted_under(observation):
            self._groups[group][name] = self.get(group, name).plus(tally, sign)

    def get(self, group: Group, name: str) -> Tally:
        return self._groups[group].get(name, Tally())

    def group(self, group: Group) -> dict[str, Tally]:
        """The names that have a decided observation, in order."""
        return {name: tally for name, tally in sorted(self._groups[group].items()) if tally.decided}


def _counted_under(observation: Observation) -> Iterator[Pattern]:
    sighting, origin, first, _ = observation
    called = origin in THINKERS
    if called:
        yield "thinker", origin
        yield "model by hour" if origin == "model" else "screen by hour", hour_of(sighting.at)
    if first:
        yield "origin", "all"
        yield "origin", "calls" if called else "skips"
        yield from patterns_of(sighting)
        if called:
            yield "band", band_of(sighting.score)
