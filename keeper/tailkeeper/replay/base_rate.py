"""How often a launch hits if it is called at first sight, whatever its score."""

from collections.abc import Iterable, Iterator

from tailkeeper.desks.follow import FALL_BPS, FollowRules, target_for
from tailkeeper.hunt.screen import AGE_S, is_candidate
from tailkeeper.market.launch import Launch
from tailkeeper_sdk.pump.maths import BPS, SUPPLY
from tailkeeper_sdk.tape import Event, Graduated, Priced

_MOVES = (Priced, Graduated)


class BaseRate:
    """It sees every price on the tape, so it misses no peak between two polls, as a desk can."""

    def __init__(self, rules: FollowRules) -> None:
        self.candidates = 0
        self.hits = 0
        self._rules = rules
        self._seen: dict[str, float] = {}  # oldest first
        self._open: dict[str, tuple[int, int, float]] = {}

    def look(self, launches: Iterable[Launch], now: float) -> None:
        for launch in launches:
            if launch.mint not in self._seen and (cap := launch.market_cap) and is_candidate(launch, now, ()):
                self.candidates += 1
                self._seen[launch.mint] = now
                floor = cap * (BPS - FALL_BPS) // BPS
                self._open[launch.mint] = floor, target_for(self._rules, cap), now + self._rules.window_s
        oldest = now - max(AGE_S[1], self._rules.window_s)
        while self._seen and self._seen[mint := next(iter(self._seen))] < oldest:
            del self._seen[mint]
            self._open.pop(mint, None)

    def tap(self, events: Iterable[Event]) -> Iterator[Event]:
        """Each event is judged once the next is asked for, which is when the player has played it."""
        watched = self._open
        for event in events:
            yield event
            if isinstance(event, _MOVES) and event.mint in watched:
                floor, target, closes_at = watched[event.mint]
                cap = (
                    event.virtual_sol * SUPPLY // event.virtual_tokens
                    if isinstance(event, Priced)
                    else target
                )
                if not floor < cap < target:
                    self.hits += cap >= target and event.at <= closes_at
                    del watched[event.mint]
