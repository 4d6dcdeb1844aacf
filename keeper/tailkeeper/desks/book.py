"""The open calls and skips. Each is written before it changes here, so a failed write changes nothing."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from tailkeeper.desks.follow import FollowRules, Reading, Track, follow
from tailkeeper.desks.patterns import THINKERS
from tailkeeper.market.launch import Launch
from tailkeeper.market.market import Market
from tailkeeper.store import desk_history, desk_writes
from tailkeeper.store.database import Database
from tailkeeper.store.desk_writes import Move, Opening
from tailkeeper_sdk.clock import Clock
from tailkeeper_sdk.replies.desks import Call, Line, Origin

FOLLOW_S = 4
SAVE_S = 12  # a price that moved is stored this soon, and a hit or a close at once
SAVE_QUIET_S = 60  # after a restart, the stored time of the last read says whether there was a gap


@dataclass(slots=True)
class _Entry:
    launch: Launch
    origin: Origin
    desks: Sequence[str]
    track: Track
    stored: Track


class Book:
    def __init__(
        self, database: Database, market: Market, clock: Clock, rules: FollowRules, *, save_prices: bool
    ) -> None:
        self.open_calls: Counter[str] = Counter()
        """By desk."""
        self._database = database
        self._market = market
        self._clock = clock
        self._rules = rules
        self._entries: dict[int, _Entry] = {}
        self._orders: dict[int, float] = {}
        self._follow_at = 0.0
        self._save_at = 0.0 if save_prices else math.inf

    def __len__(self) -> int:
        return len(self._entries)

    @property
    def open_skips(self) -> int:
        return sum(entry.origin not in THINKERS for entry in self._entries.values())

    async def restore(self) -> None:
        for id_, mint, origin, track, desks in await self._database.read(desk_history.unfinished):
            self._enter(id_, _Entry(self._market.hold(mint), origin, desks, track, track))

    async def open(self, lines: Sequence[Line], openings: Sequence[Opening]) -> list[Call]:
        placed = await self._database.write(desk_writes.place, lines, openings)
        for (id_, _), (sighting, origin, track, callers) in zip(placed, openings, strict=True):
            desks = [caller.desk for caller in callers]
            self._enter(id_, _Entry(self._market.hold(sighting.mint), origin, desks, track, track))
        return [call for _, calls in placed for call in calls]

    async def follow(self) -> None:
        """Does what is due: paper orders get a read of their own, and everything moves on every 4 s."""
        now = self._clock.now()
        ids = [id_ for id_, due_at in self._orders.items() if due_at <= now]
        if ids:
            for id_ in ids:  # one try: if it fails, the order fills at the market's next good read
                del self._orders[id_]
            await self._market.read(list(dict.fromkeys(self._entries[id_].launch.mint for id_ in ids)))
            now = self._clock.now()
        if now >= self._follow_at:
            self._follow_at = now - now % FOLLOW_S + FOLLOW_S
            ids = list(self._entries)
        if ids:
            await self._advance(ids, now)

    async def _advance(self, ids: Sequence[int], now: float) -> None:
        if saving := now >= self._save_at:
            self._save_at = now + SAVE_S
        moves = []
        for id_ in ids:
            entry = self._entries[id_]
            before, stored = entry.track, entry.stored
            after = follow(before, self._rules, _reading(entry.launch, before.read_at), now)
            eventful = _is_eventful(before, after)
            if eventful or (saving and (after.last != stored.last or now - stored.read_at >= SAVE_QUIET_S)):
                moves.append(Move(id_, entry.origin, before, after))
            else:
                entry.track = after
        if moves:
            await self._database.write(desk_writes.move, moves, now)
            for move in moves:
                self._moved(move)

    def _enter(self, id_: int, entry: _Entry) -> None:
        self._entries[id_] = entry
        if entry.track.outcome is None:
            self.open_calls.update(entry.desks)
        if entry.track.paper.due_at is not None:
            self._orders[id_] = entry.track.paper.due_at

    def _moved(self, move: Move) -> None:
        id_, _, before, after = move
        entry = self._entries[id_]
        entry.track = entry.stored = after
        if after.outcome != before.outcome:
            self.open_calls.subtract(entry.desks)
        if after.paper.due_at is None:
            self._orders.pop(id_, None)
        elif after.paper.due_at != before.paper.due_at:
            self._orders[id_] = after.paper.due_at
        if after.done:
            self._market.release(self._entries.pop(id_).launch.mint)


def _is_eventful(before: Track, after: Track) -> bool:
    if after.paper is before.paper and after.hit_at is before.hit_at and after.outcome is before.outcome:
        return False
    return after.milestones != before.milestones or after.paper.due_at != before.paper.due_at


def _reading(launch: Launch, since: float) -> Reading | None:
    if launch.read_at is None or launch.reserves is None:
        return None
    high = 0
    if (launch.moved_at or 0) > since:  # in push mode a price can come and go between two rounds
        high = max((sample.market_cap for sample in launch.history.samples if sample.at > since), default=0)
    return Reading(launch.read_at, launch.reserves, launch.graduated, high)
