"""The market's state. Every source, live or taped, changes it only through events and readings."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from tailkeeper.market.launch import GAP_S, Launch
from tailkeeper.market.lineage import Lineage
from tailkeeper.market.selection import choose
from tailkeeper_sdk.replies.market import News, Summary
from tailkeeper_sdk.rpc import RpcError
from tailkeeper_sdk.tape import Event, Graduated, Inspected, Launched, OtherQuote, Priced, Traded

log = logging.getLogger(__name__)
YOUNG_S = 20 * 60
MAX_YOUNG = 20_000
MAX_REPAIRS = 1_000  # curves a poll
AUDIT_S = 60


class Reading(NamedTuple):
    """A curve that does not exist yet is in neither list."""

    at: float
    events: Sequence[Event]
    unchanged: Sequence[str] = ()
    unreadable: int = 0


class Curves(Protocol):
    async def read(self, mints: Sequence[str]) -> Reading:
        """Raises `RpcError` where nothing can be read."""


class Market:
    """Listeners are called in the middle of an update, so they must neither block nor raise."""

    def __init__(self, curves: Curves) -> None:
        self.on_price: list[Callable[[Launch], None]] = []  # each move, and the graduation
        self.on_news: list[Callable[[News, Launch], None]] = []  # never a screened coin
        self.on_event: list[Callable[[Event], None]] = []  # each event that changed something
        self.feed_connected = False
        self.read_at: float | None = None  # when prices last came in, moved or not
        self.counts: Counter[str] = Counter()
        self.dropped: Counter[str] = Counter()  # frames and accounts that were of no use, by reason
        self._curves = curves
        self._known: dict[str, Launch] = {}
        self._young: dict[str, Launch] = {}
        self._holds: Counter[str] = Counter()
        self._lineage = Lineage()
        self._stream: object | None = None  # a new token for each unbroken run of the log stream
        self._heard_at = 0.0
        self._audited_at = 0.0

    @property
    def streaming(self) -> bool:
        return self._stream is not None

    def get(self, mint: str) -> Launch | None:
        return self._known.get(mint)

    def young(self) -> list[Launch]:
        """The launches of the last 20 minutes that may be shown, newest first."""
        return [launch for launch in reversed(self._young.values()) if not launch.screened]

    def hold(self, mint: str) -> Launch:
        """Keeps a coin read, however old or unknown, until it is released as often as it was held."""
        self._holds[mint] += 1
        return self._known.get(mint) or self._known.setdefault(mint, Launch(mint))

    def release(self, mint: str) -> None:
        self._holds[mint] -= 1
        if self._holds[mint] <= 0:
            del self._holds[mint]
            if mint not in self._young:
                self._known.pop(mint, None)

    async def read(self, mints: Sequence[str]) -> dict[str, Launch]:
        """Reads young or held coins now. The answer lacks those that could not be read: all, in an outage."""
        try:
            return await self._read(mints)
        except RpcError as error:
            log.warning("a fresh read of the market failed: %s", error)
            return {}

    async def poll(self, now: float) -> None:
        await self._read(self.due(now))

    def summary(self, now: float) -> Summary:
        return Summary(
            mode="push" if self._stream else "poll",
            feed_connected=self.feed_connected,
            prices_current=self.read_at is not None and now - self.read_at <= GAP_S,
            read_at=self.read_at,
            young=len(self._young),
            held=len(self._holds),
            launches=self.counts["launches"],
            graduations=self.counts["graduations"],
            screened=self.counts["screened"],
            dropped=dict(self.dropped),
        )

    def apply(self, event: Event) -> None:
        if isinstance(event, Priced):
            changed = self._price(event)
        elif isinstance(event, Launched):
            changed = self._launch(event)
        elif isinstance(event, Graduated):
            changed = self._graduate(event)
        elif isinstance(event, OtherQuote | Inspected) and (launch := self._known.get(event.mint)):
            changed = launch.note(event)
        else:
            return
        if changed:
            for listener in self.on_event:
                listener(event)

    def absorb(self, reading: Reading) -> None:
        self.read_at = at = reading.at
        if reading.unreadable:
            self.dropped["not a curve"] += reading.unreadable
        streaming = self.streaming
        for mint in reading.unchanged:
            if launch := self._known.get(mint):
                launch.confirm(at)
                launch.streamed = streaming
        for event in reading.events:
            self.apply(event)

    def due(self, now: float) -> list[str]:
        """Lets go of what has grown old, and returns the curves to read."""
        oldest = now - YOUNG_S
        for mint in [mint for mint, launch in self._young.items() if (launch.created_at or 0) < oldest]:
            self._retire(mint)
        holds = self._holds
        held = [launch for mint in holds if (launch := self._known[mint]).has_curve]
        others = [
            launch
            for launch in reversed(self._young.values())
            if launch.has_curve and not launch.screened and launch.mint not in holds
        ]
        chosen = self._due_in_push(held, others, now) if self._stream else choose(held, others, now)
        return [launch.mint for launch in chosen]

    def stream_opened(self) -> None:
        """From now on every trade arrives as an event."""
        self._stream = object()

    def stream_heard(self, at: float) -> None:
        self._heard_at = self.read_at = at

    def stream_closed(self) -> None:
        self._stream = None
        for launch in self._known.values():
            launch.streamed = False

    def _due_in_push(self, held: list[Launch], others: list[Launch], now: float) -> list[Launch]:
        behind = []
        for launch in (*held, *others):
            if launch.streamed:
                launch.confirm(self._heard_at)
            else:
                behind.append(launch)
        if now - self._audited_at >= AUDIT_S:  # logs can be cut short, which hides a trade
            self._audited_at = now
            behind = [*choose(held, others, now), *behind]
        return list(dict.fromkeys(behind[:MAX_REPAIRS]))

    async def _read(self, mints: Sequence[str]) -> dict[str, Launch]:
        stream = self._stream
        reading = await self._curves.read(mints)
        self.absorb(reading)
        launches = [launch for mint in mints if (launch := self._known.get(mint))]
        if self._stream is not stream:  # a trade may lie between this read and the new stream
            for launch in launches:
                launch.streamed = False
        return {launch.mint: launch for launch in launches if launch.is_current(reading.at)}

    def _launch(self, event: Launched) -> bool:
        if event.mint in self._lineage:
            # Both feeds announce a coin, and only the log stream's word starts its tally.
            known = self._known.get(event.mint)
            return known is not None and event.streamed and known.start_tally()
        launch = self._young[event.mint] = self._known.setdefault(event.mint, Launch(event.mint))
        launch.announce(event, self._lineage)
        if len(self._young) > MAX_YOUNG:
            self._retire(next(iter(self._young)))
        self.counts["launches"] += 1
        self.counts["screened"] += launch.screened
        self._tell("launch", launch)
        return True

    def _price(self, event: Priced) -> bool:
        launch = self._known.get(event.mint)
        if launch is None:
            return False
        moved = launch.price(event, streaming=self.streaming)
        if isinstance(event, Traded):
            launch.tally(event)
        if moved and event.real_tokens:  # a curve's last price is told once, with its graduation
            for listener in self.on_price:
                listener(launch)
        return moved or isinstance(event, Traded)

    def _graduate(self, event: Graduated) -> bool:
        launch = self._known.get(event.mint)
        if launch is None or launch.graduated:
            return False
        launch.graduate(event.at)
        self.counts["graduations"] += 1
        for listener in self.on_price:
            listener(launch)
        self._tell("graduation", launch)
        return True

    def _tell(self, news: News, launch: Launch) -> None:
        if launch.ticker and not launch.screened:
            for listener in self.on_news:
                listener(news, launch)

    def _retire(self, mint: str) -> None:
        del self._young[mint]
        if mint not in self._holds:
            del self._known[mint]
