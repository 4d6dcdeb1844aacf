"""One desk: what it remembers between looks, and what it may call."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from tailkeeper.desks import turn, wording
from tailkeeper.desks.limits import HOUR_S, CallLimits, PastCall, called_lately, limit_reached
from tailkeeper.desks.turn import Holding
from tailkeeper.store.desk_writes import Caller
from tailkeeper_sdk.replies.coins import Coin
from tailkeeper_sdk.replies.desks import Call, Line, LineKind, Thinker
from tailkeeper_sdk.replies.market import Sighting


class Trader(Protocol):
    """What stands behind armed desks. None of these may block or raise."""

    def holdings(self, desk: str) -> Sequence[Holding]: ...

    def called(self, call: Call) -> None:
        """The call is already in the store."""

    def sell(self, desk: str, mint: str, percent: int) -> None: ...


class Pick(NamedTuple):
    sighting: Sighting
    thinker: Thinker
    caller: Caller


@dataclass(slots=True, eq=False)
class Desk:
    coin: Coin
    bar: int
    calls: list[PastCall] = field(default_factory=list)
    looked_at: float | None = None
    thinking: bool = False
    model_failed: bool = False
    """The screen owes it the look that the model did not finish."""
    model_retry_at: float = 0
    idle_text: str | None = None

    def is_due(self, round_at: float) -> bool:
        """A new desk looks at once. After that all look together, so that they share one screening."""
        return not self.thinking and (
            self.model_failed or self.looked_at is None or self.looked_at < round_at
        )

    def may_ask(self, now: float) -> bool:
        return not self.model_failed and now >= self.model_retry_at

    def look(
        self, shortlist: Sequence[Sighting], limits: CallLimits, open_calls: int, now: float
    ) -> tuple[list[Sighting], Line | None]:
        """The launches that it may call, and the line to log. An idle desk does not repeat itself."""
        self.looked_at, self.model_failed = now, False
        self.calls = [call for call in self.calls if now - call.at < max(limits.window_s, HOUR_S)]
        if limit := limit_reached(limits, self.calls, open_calls, now):
            return [], self._idle("limit", wording.LIMITS[limit], now)
        called = called_lately(limits, self.calls, now)
        listed = [each for each in shortlist if each.score >= self.bar and each.mint not in called]
        if not listed:
            return [], self._idle("quiet", wording.quiet(self.bar), now)
        del listed[turn.MAX_LISTED :]
        self.idle_text = None
        return listed, Line(self.coin.mint, now, "look", wording.cleared(listed, self.bar))

    def _idle(self, kind: LineKind, text: str, now: float) -> Line | None:
        repeated, self.idle_text = text == self.idle_text, text
        return None if repeated else Line(self.coin.mint, now, kind, text)


class Verdict(NamedTuple):
    """How one look ended. A pick becomes a call if the launch is still a candidate at a fresh read."""

    desk: Desk
    shortlist: Sequence[Sighting]
    pick: Pick | None = None
    line: Line | None = None
