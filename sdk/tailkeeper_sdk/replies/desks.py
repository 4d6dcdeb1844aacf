"""What one desk shows."""

from typing import Literal

from msgspec import Struct

from tailkeeper_sdk.replies.coins import Archetype, Mode
from tailkeeper_sdk.replies.market import Sighting

LineKind = Literal[
    "hunting", "look", "quiet", "limit", "fallback", "pass", "call", "sell", "hit", "closed", "trade", "alert"
]
Thinker = Literal["model", "screen"]
SkipReason = Literal["under_bar", "passed"]
Origin = Literal[Thinker, SkipReason]
Outcome = Literal["hit", "graduated", "miss", "void"]
ExitReason = Literal["window", "stop", "take_profit", "trail"]
Ending = Literal[ExitReason, "graduated", "unfilled", "void"]
Interval = tuple[float, float]


class Rate(Struct, frozen=True):
    """Rates and returns are fractions: 0.5 is 50%. Intervals are 95%."""

    decided: int
    hits: int
    hit_rate: float | None
    hit_interval: Interval | None
    trades: int
    """The paper trades that have ended."""
    return_after_costs: float | None
    """Their mean return."""
    return_interval: Interval | None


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


class DeskView(Struct, frozen=True):
    standing: Standing
    radar: Radar | None
    """None while the operator has desks turned off."""
    calls: list[Call]
    """The latest, newest first, like the log."""
    log: list[Line]
