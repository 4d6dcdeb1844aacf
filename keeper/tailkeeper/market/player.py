"""A tape in place of the feeds and the RPC, so that a replay runs the live market's own code."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from tailkeeper.market.market import Market, Reading
from tailkeeper.market.settings import MarketSettings
from tailkeeper_sdk.clock import Clock
from tailkeeper_sdk.rpc import Unreachable
from tailkeeper_sdk.tape import Event, Inspected, Launched, OtherQuote, Outage, Priced, Restored

_LEAST_TO_TIDY = 1_000
_FROM_ACCOUNTS = (Priced, OtherQuote)


class TapePlayer:
    """Call `advance` whenever the clock has moved. How often it is called changes nothing that is seen.

    In polling mode a price waits on the tape until the market reads that curve, as it would on chain.
    """

    def __init__(self, tape: Iterable[Event], settings: MarketSettings, clock: Clock) -> None:
        self.market = Market(self)
        self.market.feed_connected = True
        self._settings = settings
        self._clock = clock
        self._events = iter(tape)
        self._next = next(self._events, None)
        self._poll_at = clock.now()
        self._unread: dict[str, Priced | OtherQuote] = {}
        self._tidy_at = _LEAST_TO_TIDY
        self._out = False
        if settings.market_push:
            self.market.stream_opened()

    def advance(self) -> None:
        """Plays every event and every poll up to the clock's time."""
        now = self._clock.now()
        while self._poll_at <= now:
            self._play(self._poll_at)
            self._poll(self._poll_at)
            self._poll_at += self._settings.market_poll_s
        self._play(now)

    async def read(self, mints: Sequence[str]) -> Reading:
        self.advance()
        if self._out:
            raise Unreachable("the tape has an outage here")
        return self._reading(mints, self._clock.now())

    def _play(self, until: float) -> None:
        event, push = self._next, self._settings.market_push
        while event is not None and event.at <= until:
            if isinstance(event, _FROM_ACCOUNTS) and not push:
                self._unread[event.mint] = event
            else:
                self._deliver(event)
            event = self._next = next(self._events, None)

    def _deliver(self, event: Event) -> None:
        push = self._settings.market_push
        if isinstance(event, Outage | Restored):
            self._out = isinstance(event, Outage)
            if push:
                self.market.stream_closed() if self._out else self.market.stream_opened()
        elif isinstance(event, Launched) and not push:
            self.market.apply(replace(event, streamed=False))
        elif self._settings.hunt_enrich or not isinstance(event, Inspected):
            self.market.apply(event)

    def _poll(self, at: float) -> None:
        if self._settings.market_push and not self._out:
            self.market.stream_heard(at)
        mints = self.market.due(at)
        if not self._out:
            self.market.absorb(self._reading(mints, at))
        if len(self._unread) > self._tidy_at:
            self._unread = {mint: event for mint, event in self._unread.items() if self.market.get(mint)}
            self._tidy_at = _LEAST_TO_TIDY + len(self._unread)

    def _reading(self, mints: Sequence[str], at: float) -> Reading:
        events: list[Event] = []
        unchanged = []
        unread, get = self._unread, self.market.get
        for mint in mints:
            if mint in unread:
                events.append(_as_read(unread.pop(mint), at))
            elif (launch := get(mint)) and launch.reserves:
                unchanged.append(mint)
        return Reading(at, events, unchanged)


def _as_read(event: Priced | OtherQuote, at: float) -> Event:
    """An account shows where trades left the curve, and nothing of the trades."""
    if isinstance(event, OtherQuote):
        return OtherQuote(at, event.mint)
    reserves = (event.virtual_sol, event.virtual_tokens, event.real_tokens)
    return Priced(at, event.mint, *reserves, event.slot, event.mayhem)
