"""What a replay found. A coin counts once, by its first call."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct, structs

from tailkeeper.desks.patterns import Observation, Totals
from tailkeeper_sdk.pump.maths import BPS
from tailkeeper_sdk.replies.desks import Interval, Outcome, Rate


class Called(Struct, frozen=True, gc=False):
    at: float
    mint: str
    ticker: str
    score: int
    cap: int
    peak: float
    hit: bool
    outcome: Outcome | None
    return_after_costs: float | None


class Setup(NamedTuple):
    start: float
    end: float
    archetype: str
    settings: dict[str, str]
    launches: int
    skipped: dict[str, int]
    candidates: int
    candidate_hits: int


class Summary(Struct, frozen=True):
    """Rates and returns are fractions, intervals are 95%, and market caps are lamports."""

    start: float
    end: float
    archetype: str
    settings: dict[str, str]
    """Those that are not at their defaults."""
    launches: int
    skipped: dict[str, int]
    """What the tape holds that could not be used, by reason."""
    candidates: int
    base_rate: float | None
    calls: int
    void: int
    cut_short: int
    """Misses whose window outlasted the tape."""
    decided: int
    hits: int
    hit_rate: float | None
    hit_interval: Interval | None
    trades: int
    return_after_costs: float | None
    return_interval: Interval | None
    by_band: dict[str, Rate]
    called: list[Called]


def summarise(observations: Iterable[Observation], setup: Setup) -> Summary:
    totals, called, cut_short = Totals(), [], 0
    for observation in observations:
        sighting, origin, first, track = observation
        if first and origin == "screen":
            totals.count(observation)
            cut_short += track.outcome == "miss" and (track.closed_at or 0) > setup.end
            bps, seen = track.paper.return_bps, (sighting.at, sighting.mint, sighting.ticker, sighting.score)
            went = (track.peak_bps / BPS, track.hit_at is not None, track.outcome)
            called.append(Called(*seen, track.cap, *went, None if bps is None else bps / BPS))
    tally, facts = totals.get("origin", "calls"), setup._asdict()
    hits = facts.pop("candidate_hits")
    return Summary(
        **facts,
        **structs.asdict(tally.rate()),
        base_rate=round(hits / setup.candidates, 4) if setup.candidates else None,
        calls=len(called),
        void=tally.voids,
        cut_short=cut_short,
        by_band={band: each.rate() for band, each in totals.group("band").items()},
        called=sorted(called, key=lambda call: call.at),
    )
