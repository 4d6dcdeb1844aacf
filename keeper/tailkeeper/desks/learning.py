"""Keeps the shared record current, writes the nightly digest, and prunes what has grown old."""

from datetime import UTC, datetime

from msgspec.structs import replace
from sqlalchemy import Connection

from tailkeeper.desks.patterns import Totals
from tailkeeper.desks.rates import describe
from tailkeeper.desks.record import build_record
from tailkeeper.desks.settings import DeskSettings
from tailkeeper.loops import report
from tailkeeper.market.names import is_fit_to_show
from tailkeeper.models.chat import Chat
from tailkeeper.models.interface import ModelFailed
from tailkeeper.models.text import one_line, spoken
from tailkeeper.store import desk_history
from tailkeeper.store.database import Database
from tailkeeper_sdk.replies.desks import Skip
from tailkeeper_sdk.replies.record import Digest, Record

REFRESH_S = 600
DAY_S = 86_400
LOG_DAYS = 2
_MAX_PATTERNS = 1_000
_DIGEST_INSTRUCTION = (
    "You write the nightly note on a pad's trading desks. In at most four sentences, describe the desks'"
    " patterns from these numbers only. Add no figure of your own, and say where a count is small."
)


def _count(connection: Connection, totals: Totals, since: float, before: float, sign: int = 1) -> Totals:
    for observation in desk_history.observations(connection, since, before):
        totals.count(observation, sign)
    return totals


class Learning:
    def __init__(self, database: Database, settings: DeskSettings, chat: Chat | None) -> None:
        self._database = database
        self._settings = settings
        self._chat = chat
        self._span_s = settings.record_days * DAY_S
        self._totals: Totals | None = None
        self.record = self._build(Totals(), [], 0)

    async def refresh(self, now: float) -> None:
        """No track may be finishing meanwhile, or the totals would lack one that they later take away."""
        totals, self._totals = self._totals, None  # after a failure part way, count afresh
        self._totals, self.record = await self._database.read(self._recount, totals, now)

    async def tidy(self, now: float) -> None:
        await self._database.write(
            desk_history.prune, skips_before=now - 2 * self._span_s, lines_before=now - LOG_DAYS * DAY_S
        )
        yesterday = int(now // DAY_S) - 1
        if (await self._database.read(desk_history.last_digest_day) or 0) < yesterday:
            await self._write_digest(yesterday)

    def _recount(self, connection: Connection, totals: Totals | None, now: float) -> tuple[Totals, Record]:
        then, span = self.record.at, self._span_s
        # Skips are pruned at twice the span, so a long pause leaves nothing to take away.
        if totals is None or not 0 <= now - then < span / 2:
            totals = _count(connection, Totals(), now - span, now)
        else:
            _count(connection, totals, then, now)
            _count(connection, totals, then - span, now - span, -1)
        return totals, self._build(totals, desk_history.biggest_misses(connection, now - span), now)

    def _build(self, totals: Totals, misses: list[Skip], now: float) -> Record:
        days, calibrating = self._settings.record_days, self._settings.hunt_calibrate
        return build_record(totals, misses, now=now, days=days, calibrating=calibrating)

    async def _write_digest(self, day: int) -> None:
        totals = await self._database.read(_count, Totals(), day * DAY_S, (day + 1) * DAY_S)
        if not totals.get("origin", "all").decided:
            return
        tags = sorted(totals.group("tag").items(), key=lambda item: -item[1].decided)
        digest = Digest(
            day=datetime.fromtimestamp(day * DAY_S, UTC).date().isoformat(),
            calls=totals.get("origin", "calls").rate(),
            skips=totals.get("origin", "skips").rate(),
            tags={key: tally.rate() for key, tally in tags},
            record=self.record.lines,
        )
        if self._chat:
            try:
                digest = await self._with_patterns(self._chat, digest)
            except ModelFailed as error:
                report("digest", error)
        await self._database.write(desk_history.add_digest, day, digest)

    async def _with_patterns(self, chat: Chat, digest: Digest) -> Digest:
        rates = {"Calls": digest.calls, "Launches passed over": digest.skips, **digest.tags}
        day = [f"- {name}: {describe(rate)}." for name, rate in rates.items()]
        numbers = "\n".join([*digest.record, f"On {digest.day}:", *day])
        reply = await chat.ask(_DIGEST_INSTRUCTION, numbers, deadline_s=self._settings.trade_think_s)
        patterns = one_line(spoken(reply), _MAX_PATTERNS)
        return replace(digest, patterns=patterns, model=chat.model) if is_fit_to_show(patterns) else digest
