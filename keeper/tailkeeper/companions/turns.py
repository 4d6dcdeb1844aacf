"""An agent's turns. One is due when its cadence asks for it and nothing has put it off."""

import math

from tailkeeper.alerts import Alert, alert
from tailkeeper.companions.context import Context
from tailkeeper.companions.decider import Decider
from tailkeeper.companions.execution import Executor
from tailkeeper.companions.follower import Follower
from tailkeeper.companions.log import DecisionLog
from tailkeeper.companions.memory import Memory
from tailkeeper.companions.schedule import free_at, pause_after, reason_to_rest
from tailkeeper.companions.snapshot import Snapshot
from tailkeeper.store import decisions
from tailkeeper_sdk.decisions.record import Decision, Entry, Rest, Sleep
from tailkeeper_sdk.declarations.agent import HOLD, Agent, Option
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL

# A sleeping agent looks this often at whether the cause has ended, however busy its coin is.
_NAP_S = 60


class Turns:
    def __init__(
        self,
        context: Context,
        agent: Agent,
        memory: Memory,
        follower: Follower,
        decider: Decider,
        executor: Executor,
    ) -> None:
        self._context, self._clock, self._agent = context, context.clock, agent
        self._memory, self._follower, self._decider, self._executor = memory, follower, decider, executor
        self._answered: int | None = 0
        """The follower's count of trades at the last turn. None while one from before a restart waits."""
        self._put_off_to = 0.0
        """By the keeper's clock."""
        self._failures = 0
        """Actions in a row that no step spent."""
        self._last_option = HOLD

    @property
    def due_at(self) -> float:
        return self._put_off_to if self._is_asked(self._follower.trades) else math.inf

    def _is_asked(self, trades: int) -> bool:
        return self._agent.cadence.on == "step" or trades != self._answered

    async def recover(self, book: DecisionLog) -> None:
        if book.last is None:
            return
        database, last = self._context.database, book.last.record
        spent = await database.read(decisions.latest, last.mint, "spent")
        if spent and isinstance(spent.record, Decision):
            self._last_option = spent.record.outcome.option
        if unfinished := await database.read(decisions.latest, last.mint, "sending", "standing"):
            self._note(await self._executor.resume(unfinished, self._agent))
        if (self._follower.progress.traded_at or 0) > last.time:
            self._answered = None

    async def take(self, book: DecisionLog, snapshot: Snapshot, trades: int, read_at: float) -> bool:
        """Whether it acted. `trades` and `read_at` are the count and the time just before the snapshot."""
        assert book.last
        if self._clock.now() < self._put_off_to:
            return False
        if (early := free_at(snapshot, book.last.record, self._agent.cadence.min_secs) - snapshot.time) > 0:
            self._put_off_to = self._clock.now() + early
            return False
        if await self._sleeps(book, snapshot, trades) or not self._is_asked(trades):
            return False
        self._put_off_to = read_at + self._agent.cadence.min_secs
        if "holders" in self._agent.state or snapshot.approval.terms.holders_per_step:
            await self._memory.count_holders(snapshot.time)
        situation = self._memory.situation(snapshot, self._last_action(snapshot))
        entry = await self._decider.decide(book, snapshot, situation, read_at)
        self._answered = trades
        if entry.status:
            self._note(await self._executor.finish(entry, self._agent))
        return entry.status is not None

    async def _sleeps(self, book: DecisionLog, snapshot: Snapshot, trades: int) -> bool:
        rest = reason_to_rest(
            snapshot,
            traded_at=self._follower.progress.traded_at,
            least_pot=round(self._context.settings.least_pot_sol * LAMPORTS_PER_SOL),
            least_bill=await self._decider.least_bill(snapshot),
        )
        if rest is None:
            return False
        if not (book.last and isinstance(book.last.record, Sleep) and book.last.record.reason is rest):
            await book.append(book.seal(Sleep(**book.heading(snapshot), reason=rest)))
        if rest is Rest.NO_TRADES and self._agent.cadence.on == "trade":
            self._answered = trades  # so the next trade wakes it at once
        else:
            self._put_off_to = self._clock.now() + _NAP_S
        return True

    def _last_action(self, snapshot: Snapshot) -> Option | None:
        """The tail knows of one that a restored log lacks, until the next `decide` replaces it."""
        if snapshot.tail.seq and not snapshot.tail.unspent:
            self._last_option = snapshot.tail.option
        return None if self._last_option == HOLD else self._agent.option(self._last_option)

    def _note(self, action: Entry) -> None:
        assert isinstance(action.record, Decision)
        if action.status == "spent":
            self._last_option, self._failures = action.record.outcome.option, 0
            return
        self._failures += 1
        if pause := pause_after(self._failures):
            self._put_off_to = max(self._put_off_to, self._clock.now() + pause)
            cause = f"{self._failures} actions in a row were not carried out, and paid no bill"
            alert(Alert.STALLED, action.record.mint, f"{cause}; the next waits {pause // 60} minutes")
