"""Following a call, or a skip, from its price to its outcome."""

from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from tailkeeper.desks import paper
from tailkeeper.desks.paper import Paper, PaperRules, cap_of
from tailkeeper_sdk.pump.maths import BPS, Reserves
from tailkeeper_sdk.replies.desks import Outcome, Result

FALL_BPS = 6_000
MAX_GAP_S = 180


class FollowRules(NamedTuple):
    hit_bps: int
    window_s: float
    paper: PaperRules


class Reading(NamedTuple):
    at: float
    reserves: Reserves
    graduated: bool = False
    high: int = 0
    """The highest market cap that was seen since the reading before."""


class Track(Struct, frozen=True):
    """Market caps are lamports. It keeps its own target and window, so new settings change no old call."""

    cap: int
    target: int
    closes_at: float
    peak: int
    last: Reserves
    read_at: float
    paper: Paper
    hit_at: float | None = None
    closed_at: float | None = None
    outcome: Outcome | None = None

    @property
    def done(self) -> bool:
        """The paper trade may end before the call closes, or after it."""
        return self.outcome is not None and self.paper.settled

    @property
    def peak_bps(self) -> int:
        return self.peak * BPS // self.cap - BPS

    @property
    def milestones(self) -> tuple[bool, bool, bool]:
        """What is announced when it changes: the hit, the close, and the paper trade's end."""
        return self.hit_at is not None, self.outcome is not None, self.paper.settled


def result_of(track: Track) -> Result:
    bps = track.paper.return_bps
    return Result(
        peak_cap=track.peak,
        now_cap=cap_of(track.last),
        peak=track.peak_bps / BPS,
        hit_at=track.hit_at,
        closes_at=track.closes_at,
        closed_at=track.closed_at,
        outcome=track.outcome,
        return_after_costs=None if bps is None else bps / BPS,
        paper_ending=track.paper.reason if track.paper.settled else None,
    )


def target_for(rules: FollowRules, cap: int) -> int:
    return -(-cap * (BPS + rules.hit_bps) // BPS)


def start(rules: FollowRules, reserves: Reserves, now: float) -> Track:
    cap = cap_of(reserves)
    order = paper.order_buy(rules.paper, reserves, now)
    return Track(cap, target_for(rules, cap), now + rules.window_s, cap, reserves, now, order)


def follow(track: Track, rules: FollowRules, reading: Reading | None, now: float) -> Track:
    """`reading` is the newest that there is, and None when the market has not read the coin."""
    if reading is None or reading.at < track.read_at:
        reading = Reading(track.read_at, track.last)
    if max(reading.at - track.read_at, now - reading.at) > MAX_GAP_S:
        return _lose(track, now)
    reserves = reading.reserves
    if reserves is track.last and not reading.graduated and _is_idle(track, reading, now):
        return replace(track, read_at=reading.at)
    if reading.graduated:
        trade = paper.graduate(track.paper, rules.paper, reserves)
    else:
        trade = paper.advance(
            track.paper, rules.paper, reserves, read_at=reading.at, now=now, closes_at=track.closes_at
        )
    track = replace(track, paper=trade, read_at=reading.at)
    if track.outcome is not None:
        return track
    if reading.at <= track.closes_at:
        track = _price(track, reading)
        if reading.graduated:
            return replace(track, closed_at=now, outcome="graduated")
    if now >= track.closes_at or cap_of(track.last) * BPS <= track.cap * (BPS - FALL_BPS):
        return replace(track, closed_at=now, outcome="miss" if track.hit_at is None else "hit")
    return track


def _is_idle(track: Track, reading: Reading, now: float) -> bool:
    """Most coins stop trading long before their window ends, and then only a new price can be news."""
    waiting = track.paper.due_at is None and not (track.paper.took_profit and track.paper.tokens)
    return waiting and now < track.closes_at and reading.high <= track.peak


def _price(track: Track, reading: Reading) -> Track:
    peak = max(track.peak, reading.high, cap_of(reading.reserves))
    hit_at = reading.at if track.hit_at is None and peak >= track.target else track.hit_at
    return replace(track, last=reading.reserves, peak=peak, hit_at=hit_at)


def _lose(track: Track, now: float) -> Track:
    """A hit that was seen stays one. Anything else could have happened in the gap."""
    track = replace(track, paper=track.paper if track.paper.settled else paper.VOID)
    if track.outcome is not None:
        return track
    return replace(track, closed_at=now, outcome="void" if track.hit_at is None else "hit")
