"""What the desks show. Market caps are lamports; rates and returns are fractions."""

from typing import Literal, Self

from msgspec import Struct

from tailkeeper.desks.follow import Outcome, Track
from tailkeeper.desks.paper import Ending, cap_of
from tailkeeper.desks.patterns import Origin
from tailkeeper.desks.rates import Rate
from tailkeeper.hunt.screen import Sighting
from tailkeeper.store.coins import Archetype
from tailkeeper_sdk.pump.maths import BPS

Mode = Literal["calls", "live"]
LineKind = Literal["hunting", "look", "quiet", "limit", "fallback", "pass", "call", "sell", "hit", "closed"]


class Result(Struct, frozen=True):
    """How a call or a skip has gone so far."""

    peak_cap: int
    now_cap: int
    peak: float
    """The best gain over its market cap at the time: 0.5 is 50% up."""
    hit_at: float | None
    closes_at: float
    closed_at: float | None
    outcome: Outcome | None
    return_after_costs: float | None
    """Of its paper trade, once that has ended."""
    paper_ending: Ending | None

    @classmethod
    def of(cls, track: Track) -> Self:
        bps = track.paper.return_bps
        return cls(
            track.peak,
            cap_of(track.last),
            track.peak_bps / BPS,
            track.hit_at,
            track.closes_at,
            track.closed_at,
            track.outcome,
            None if bps is None else bps / BPS,
            track.paper.reason if track.paper.settled else None,
        )


class Call(Struct, frozen=True):
    """Also the data of a `call` event: sent when it is made, hits, closes, and its paper trade ends."""

    id: int
    desk: str
    desk_ticker: str
    launch: Sighting
    thinker: Origin
    model: str | None
    think_s: float | None
    why: str
    result: Result
    trade_id: int | None = None
    unbought: str | None = None
    """Why an armed desk did not buy it."""


class Skip(Struct, frozen=True):
    launch: Sighting
    why: Origin
    result: Result


class Line(Struct, frozen=True):
    """One line of a desk's log, and the data of a `desk` event."""

    desk: str
    at: float
    kind: LineKind
    text: str
    thinker: Origin | None = None
    think_s: float | None = None


class Best(Struct, frozen=True):
    mint: str
    ticker: str
    peak: float


class Standing(Struct, frozen=True):
    """A desk's record."""

    mint: str
    ticker: str
    archetype: Archetype
    mode: Mode
    calls: int
    open: int
    void: int
    rate: Rate
    average_peak: float | None
    """Over its closed calls."""
    best: Best | None


class Radar(Struct, frozen=True):
    bar: int
    looked_at: float | None
    thinker: Origin
    """Who would decide now."""
    launches: list[Sighting]
    """The best candidates now, whether or not they clear the bar."""


class Digest(Struct, frozen=True):
    """One UTC day's finished calls and skips, counting a coin once."""

    day: str
    calls: Rate
    skips: Rate
    tags: dict[str, Rate]
    """The commonest first."""
    record: list[str]
    patterns: str | None = None
    """A model's reading of these numbers. It is for people, and never goes into a prompt."""
    model: str | None = None
