"""A tape as examples to learn from: every candidate at every look, and what a call on it would have done.

The measures come from the live market and score, and the outcomes from the live rules for following.
"""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from tailkeeper.desks.book import FOLLOW_S
from tailkeeper.desks.follow import FollowRules, Reading, Track, follow, start
from tailkeeper.hunt.parts import FITTED
from tailkeeper.hunt.screen import is_candidate
from tailkeeper.market.player import TapePlayer
from tailkeeper.market.settings import MarketSettings
from tailkeeper.replay.clock import clock_for
from tailkeeper_sdk.pump.maths import FINAL_RESERVES, Reserves
from tailkeeper_sdk.tape import Event, Graduated, Outage, Priced, Restored, Tape

PHASES = 3  # desks whose looks fall at different seconds see different markets


class Sample(NamedTuple):
    at: float
    phase: int
    mint: str
    created_at: float
    measures: tuple[float | None, ...]
    """One for each fitted part."""


class Example(NamedTuple):
    sample: Sample
    track: Track


@dataclass(slots=True)
class _Path:
    times: list[float] = field(default_factory=list)
    reserves: list[Reserves] = field(default_factory=list)


class Samples:
    """Holds the whole tape's prices in memory."""

    def __init__(self, tape: Tape, market: MarketSettings) -> None:
        self.items: list[Sample] = []
        self._tape = tape
        self._market = market
        self._clock = clock_for(tape.start)
        self._first_poll = self._clock.now()
        self._paths: defaultdict[str, _Path] = defaultdict(_Path)
        self._outages: list[tuple[float, float]] = []

    async def collect(self, interval_s: float, on_progress: Callable[[float], None]) -> None:
        clock = self._clock
        player = TapePlayer(self._noted(), self._market, clock)
        look = 0
        while (now := clock.now()) <= self._tape.end:
            player.advance()
            for launch in player.market.young():
                if launch.created_at is not None and is_candidate(launch, now, ()):
                    measures = tuple(part.measure(launch, now) for part in FITTED)
                    self.items.append(Sample(now, look % PHASES, launch.mint, launch.created_at, measures))
            on_progress(self._tape.progress(now))
            look += 1
            await clock.sleep(interval_s / PHASES)
        player.advance()

    def examples(self, rules: FollowRules) -> list[Example]:
        return [Example(sample, track) for sample in self.items if (track := self.outcome(sample, rules))]

    def outcome(self, sample: Sample, rules: FollowRules) -> Track | None:
        """The finished track, or None where an outage got in the way. It steps over the quiet stretches."""
        path = self._paths[sample.mint]
        index, now = bisect_right(path.times, sample.at) - 1, sample.at
        track = start(rules, path.reserves[index], now)
        while not track.done:
            read_at, now = self._next_step(path, index, track, now)
            index = bisect_right(path.times, read_at) - 1
            reserves = path.reserves[index]
            reading = Reading(read_at, reserves, graduated=reserves is FINAL_RESERVES)
            track = follow(replace(track, read_at=read_at), rules, reading, now)
        return None if any(began <= now and sample.at < ended for began, ended in self._outages) else track

    def _next_step(self, path: _Path, index: int, track: Track, now: float) -> tuple[float, float]:
        """When the next read that matters is made, and when the desk acts on it."""
        if (due_at := track.paper.due_at) is not None:
            return due_at, due_at
        if index + 1 < len(path.times):
            seen_at, poll_s = path.times[index + 1], self._market.market_poll_s
            if not self._market.market_push:
                seen_at = self._first_poll + math.ceil((seen_at - self._first_poll) / poll_s) * poll_s
            seen_at = max(seen_at, path.times[index + 1])  # whatever the rounding
            acted_at = math.ceil(seen_at / FOLLOW_S) * FOLLOW_S
            if acted_at < track.closes_at:
                return (acted_at if self._market.market_push else seen_at), acted_at
        return max(now, track.closes_at), max(now, track.closes_at)

    def _noted(self) -> Iterator[Event]:
        for event in self._tape:
            if isinstance(event, Priced | Graduated):
                path = self._paths[event.mint]
                if not path.reserves or path.reserves[-1] is not FINAL_RESERVES:
                    path.times.append(event.at)
                    path.reserves.append(event.reserves if isinstance(event, Priced) else FINAL_RESERVES)
            elif isinstance(event, Outage):
                self._outages.append((event.at, math.inf))
            elif isinstance(event, Restored) and self._outages:
                self._outages[-1] = self._outages[-1][0], event.at
            yield event
