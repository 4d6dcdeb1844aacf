"""Turns a round's verdicts into calls and skips, all priced by one read made after them."""

from collections import defaultdict
from collections.abc import Container, Sequence

from msgspec.structs import replace

from tailkeeper.desks import follow
from tailkeeper.desks.book import Book
from tailkeeper.desks.desk import Verdict
from tailkeeper.desks.limits import PastCall
from tailkeeper.desks.settings import DeskSettings
from tailkeeper.hunt.screen import is_candidate
from tailkeeper.market.market import Market
from tailkeeper.store import desk_history
from tailkeeper.store.database import Database
from tailkeeper.store.desk_writes import Caller, Opening
from tailkeeper_sdk.clock import Clock
from tailkeeper_sdk.replies.desks import Call, Line, Origin
from tailkeeper_sdk.replies.market import Sighting

SKIPS_PER_LOOK = 2
SKIP_MAX_OPEN = 24


class Placing:
    def __init__(
        self, database: Database, market: Market, book: Book, clock: Clock, settings: DeskSettings
    ) -> None:
        self._database = database
        self._market = market
        self._book = book
        self._clock = clock
        self._follow_skips = settings.hunt_follow_skips
        self._rules = settings.follow_rules

    async def place(
        self, verdicts: Sequence[Verdict], lines: list[Line], ours: Container[str], undecided: set[str]
    ) -> list[Call]:
        """A launch that is `undecided`, because a model is still weighing it, has not been passed over."""
        wanted: defaultdict[tuple[Sighting, Origin], list[Caller]] = defaultdict(list)
        for verdict in verdicts:
            if pick := verdict.pick:
                wanted[pick.sighting, pick.thinker].append(pick.caller)
        for skip in await self._skips(verdicts, undecided | {sighting.mint for sighting, _ in wanted}):
            wanted[skip] = []
        lines = [*lines, *(verdict.line for verdict in verdicts if verdict.line)]
        read = await self._market.read(sorted({each.mint for each, _ in wanted})) if wanted else {}
        now, openings = self._clock.now(), []
        for (sighting, origin), callers in wanted.items():
            launch = read.get(sighting.mint)
            if launch and launch.reserves and is_candidate(launch, now, ours):
                track = follow.start(self._rules, launch.reserves, now)
                priced = replace(sighting, at=now, cap=track.cap, progress=launch.progress)
                openings.append(Opening(priced, origin, track, callers))
            else:
                cause = "it is no longer a candidate" if launch else "its price could not be read"
                text = f"Did not call ${sighting.ticker}: {cause}"
                lines += [Line(each.desk, now, "limit", text, origin, each.think_s) for each in callers]
        calls = await self._book.open(lines, openings) if lines or openings else []
        desks = {verdict.desk.coin.mint: verdict.desk for verdict in verdicts}
        for call in calls:
            desks[call.desk].calls.append(PastCall(now, call.launch.mint))
        return calls

    async def _skips(self, verdicts: Sequence[Verdict], spared: set[str]) -> list[tuple[Sighting, Origin]]:
        """The best launches that no desk has called or skipped, as far as there is room to follow them."""
        room = min(SKIPS_PER_LOOK, SKIP_MAX_OPEN - self._book.open_skips)
        looks = [verdict for verdict in verdicts if verdict.shortlist]
        if not self._follow_skips or room <= 0 or not looks:
            return []
        shortlist, bar = looks[-1].shortlist, min(verdict.desk.bar for verdict in looks)
        taken = spared | await self._database.read(desk_history.followed, [each.mint for each in shortlist])
        skipped = [each for each in shortlist if each.mint not in taken][:room]
        return [(each, "passed" if each.score >= bar else "under_bar") for each in skipped]
