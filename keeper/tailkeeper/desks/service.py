"""Every desk of one keeper."""

import asyncio
import math

from tailkeeper.desks import turn, wording
from tailkeeper.desks.book import FOLLOW_S, Book
from tailkeeper.desks.calibration import calibrate
from tailkeeper.desks.desk import Desk, Pick, Trader, Verdict
from tailkeeper.desks.learning import REFRESH_S, Learning
from tailkeeper.desks.limits import HOUR_S
from tailkeeper.desks.placing import Placing
from tailkeeper.desks.settings import DeskSettings
from tailkeeper.desks.thinking import Question, Thinking
from tailkeeper.hunt.score import Judge
from tailkeeper.hunt.screen import bar_for, shortlist
from tailkeeper.loops import Loops, Work
from tailkeeper.market.market import Market
from tailkeeper.models.chat import Chat
from tailkeeper.store import coins, desk_history, desk_reads, desk_writes
from tailkeeper.store.database import Database
from tailkeeper.store.desk_writes import Caller
from tailkeeper_sdk.clock import Clock
from tailkeeper_sdk.replies.desks import Line, Radar
from tailkeeper_sdk.replies.market import Sighting
from tailkeeper_sdk.replies.record import Record

LOOKS = "desk looks"
TICK_S = 1
SHORTLIST = 24
_PAD_CALLS = 10


class Desks:
    def __init__(
        self,
        database: Database,
        market: Market,
        clock: Clock,
        settings: DeskSettings,
        *,
        chat: Chat | None = None,
        trader: Trader | None = None,
        alone: bool = False,
    ) -> None:
        """`alone` says that nothing else uses the store: no coin is added, and no page shows a price."""
        self.judge = Judge.load(settings.hunt_weights)
        self._database = database
        self._market = market
        self._clock = clock
        self._settings = settings
        self._trader = trader
        self._book = Book(database, market, clock, settings.follow_rules, save_prices=not alone)
        self._placing = Placing(database, market, self._book, clock, settings)
        self._learning = Learning(database, settings, chat)
        self.thinking = Thinking(chat, clock, settings, trader) if chat else None
        self._desks: dict[str, Desk] = {}
        self._syncing = asyncio.Lock()
        self._alone = alone
        self._written = True
        self._round_at = -math.inf
        self._board: tuple[float, list[Sighting]] = (-math.inf, [])
        database.on_commit(self._note_write)

    async def start(self, loops: Loops) -> None:
        """Picks up where the last run stopped. With trading off, no desk opens."""
        if self._settings.trading == "off":
            return
        await self.restore()
        for job in self.jobs():
            loops.every(*job)
        if self.thinking:
            loops.forever("desk turns", self.thinking.run)

    def jobs(self) -> list[tuple[str, float, Work]]:
        """A name, an interval and the work. A replay runs these same jobs on its own clock."""
        return [
            ("desk calls", TICK_S, self.follow),
            (LOOKS, TICK_S, self.look),
            ("desk digest", HOUR_S, lambda: self._learning.tidy(self._clock.now())),
        ]

    async def restore(self) -> None:
        await self._book.restore()
        await self._learning.refresh(self._clock.now())
        await self.sync()
        since = self._clock.now() - max(self._settings.window_s, HOUR_S)
        for mint, call in await self._database.read(desk_history.recent_calls, since):
            self._desks[mint].calls.append(call)

    async def sync(self) -> None:
        """Opens a desk for each new coin, and takes up changed briefs. A tick does it within a second."""
        if self._settings.trading == "off":
            return
        async with self._syncing:
            adopted = await self._database.read(coins.every)
            if new := [coin.mint for coin in adopted if coin.mint not in self._desks]:
                await self._database.write(desk_writes.open_desks, new, self._clock.now())
            for coin in adopted:
                bar = bar_for(coin.archetype, self._settings.hunt_min_score)
                desk = self._desks.get(coin.mint) or self._desks.setdefault(coin.mint, Desk(coin, bar))
                desk.coin, desk.bar = coin, bar

    async def follow(self) -> None:
        await self._book.follow()
        if (now := self._clock.now()) >= self.record.at + REFRESH_S:
            await self._learning.refresh(now)

    async def look(self) -> None:
        """Takes the looks that are due, and places them with the answers that have come in."""
        now, interval = self._clock.now(), self._settings.hunt_interval
        if now >= self._round_at + interval:
            self._round_at = now if now >= self._round_at + 2 * interval else self._round_at + interval
            if not self._alone:
                await self.sync()
        elif self._written and not self._alone:
            self._written = False
            if await self._database.read(coins.count) > len(self._desks):
                await self.sync()
        lines: list[Line] = []
        verdicts = []
        if due := [desk for desk in self._desks.values() if desk.is_due(self._round_at)]:
            screened = self._screen(self._clock.now())
            verdicts = [verdict for desk in due if (verdict := self._look(desk, screened, lines))]
        if self.thinking:
            verdicts += self.thinking.take_verdicts()
        if verdicts or lines:
            undecided = self.thinking.undecided() if self.thinking else set()
            for call in await self._placing.place(verdicts, lines, self._desks, undecided):
                if self._trader:
                    self._trader.called(call)

    @property
    def count(self) -> int:
        return len(self._desks)

    @property
    def following(self) -> int:
        """How many calls and skips have yet to finish."""
        return len(self._book)

    @property
    def record(self) -> Record:
        return self._learning.record

    def board(self) -> list[Sighting]:
        """The best candidates with their calibrated scores, a few seconds old at most."""
        at, sightings = self._board
        return sightings if (now := self._clock.now()) < at + FOLLOW_S else self._screen(now)

    def radar(self, mint: str) -> Radar | None:
        if not (desk := self._desks.get(mint)):
            return None
        asks = self.thinking and desk.may_ask(self._clock.now())
        return Radar(desk.bar, desk.looked_at, "model" if asks else "screen", self.board()[: turn.MAX_LISTED])

    async def pad(self, mint: str) -> str | None:
        """The coin's PAD.md."""
        desk, standing = self._desks.get(mint), await self._database.read(desk_reads.standing, mint)
        if desk is None or standing is None:
            return None
        calls = await self._database.read(desk_reads.latest_calls, mint, limit=_PAD_CALLS)
        return wording.pad(desk.coin, standing, calls.items, self.record)

    def _note_write(self) -> None:
        self._written = True

    def _screen(self, now: float) -> list[Sighting]:
        best = shortlist(self._market.young(), self.judge, now, self._desks, SHORTLIST)
        self._board = now, calibrate(best, self.record.calibration)
        return self._board[1]

    def _look(self, desk: Desk, screened: list[Sighting], lines: list[Line]) -> Verdict | None:
        """None while the model has the question."""
        now, mint = self._clock.now(), desk.coin.mint
        may_ask = desk.may_ask(now)
        listed, line = desk.look(screened, self._settings.call_limits, self._book.open_calls[mint], now)
        if line:
            lines.append(line)
        if not listed:
            return Verdict(desk, screened)
        if self.thinking and may_ask:
            self.thinking.ask(Question(desk, screened, listed, self.record.lines))
            return None
        caller = Caller(mint, wording.screen_reason(listed[0]))
        return Verdict(desk, screened, Pick(listed[0], "screen", caller))
