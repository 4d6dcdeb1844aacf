"""The loop of one companion. After any error it starts again from the store, as it does after a crash."""

import asyncio
from contextlib import suppress

from solders.pubkey import Pubkey

from tailkeeper.alerts import Alert, alert
from tailkeeper.companions.context import Context
from tailkeeper.companions.decider import Decider
from tailkeeper.companions.declared import Script
from tailkeeper.companions.execution import Executor
from tailkeeper.companions.follower import Follower
from tailkeeper.companions.log import DecisionLog
from tailkeeper.companions.memory import Memory
from tailkeeper.companions.outbox import Outbox
from tailkeeper.companions.schedule import reason_to_rest
from tailkeeper.companions.snapshot import Reader, Snapshot
from tailkeeper.companions.upkeep import Upkeep
from tailkeeper.store import decisions
from tailkeeper_sdk.clock import within
from tailkeeper_sdk.companion.addresses import coin_addresses
from tailkeeper_sdk.companion.step import HOLD_COMPUTE_UNITS, step
from tailkeeper_sdk.decisions.record import Decision, Declaration, Entry, Gap, Rest, Sleep
from tailkeeper_sdk.declarations.agent import Agent, Option
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL

# How often a quiet companion is read, to notice a new key, a refilled pot or waiting fees.
CHECK_S = 60


class Runner:
    def __init__(self, context: Context, mint: Pubkey, script: Script, memory: Memory) -> None:
        self._context, self._mint, self._script, self._memory = context, mint, script, memory
        self._clock = context.clock
        self._woken = asyncio.Event()
        pot = coin_addresses(context.program, mint).pot
        self.follower = Follower(context.rpc, mint, pot, memory.kept.progress, self._woken.set)
        self.checked_at = self._clock.now()
        self._reader = Reader(context.rpc, context.program, mint, Pubkey.from_string(script.declared.script))
        self._outbox = Outbox(context, str(mint), self._reader)
        self._decider = Decider(context, mint, script, self._outbox)
        self._executor = Executor(context, mint, self._reader, self._outbox, memory.holders_for_step)
        self._upkeep = Upkeep(context, self._outbox, memory.kept)
        self._last_action: Option | None = None
        self._trades_answered = 0
        self._may_decide_at = 0.0

    async def run(self) -> None:
        book = await self._recover()
        while True:
            await self._round(book)
            await self._wait()

    async def _recover(self) -> DecisionLog:
        database, mint = self._context.database, str(self._mint)
        await self._outbox.resume()
        self._note(await database.read(decisions.latest, mint, "spent"))
        if unfinished := await database.read(decisions.latest, mint, "sending", "standing"):
            await self._finish(unfinished)
        book = await DecisionLog.open(self._context, mint)
        if (self.follower.progress.traded_at or 0) > (book.last.record.time if book.last else 0):
            self._trades_answered = -1
        return book

    def _triggered(self) -> bool:
        agent = self._script.agent
        return agent is not None and (
            agent.cadence.on == "step" or self.follower.trades != self._trades_answered
        )

    async def _wait(self) -> None:
        check_at = self.checked_at + CHECK_S
        while (now := self._clock.now()) < (
            due := min(check_at, self._may_decide_at if self._triggered() else check_at)
        ):
            with suppress(TimeoutError):
                await within(self._clock, due - now, self._woken.wait())
            self._woken.clear()
            if not self.follower.caught_up:
                await self.follower.catch_up(int(self._clock.now()))

    async def _round(self, book: DecisionLog) -> None:
        await self.follower.catch_up(int(self._clock.now()))
        self._reader.saw(self.follower.progress.slot)
        trades, read_at = self.follower.trades, self._clock.now()
        snapshot = await self._reader.read()
        if not await self._in_order(book, snapshot):
            return
        if (agent := self._script.agent) and (entry := await self._consider(book, agent, snapshot, read_at)):
            self._trades_answered = trades
            if entry.status:
                await self._finish(entry)
                snapshot = await self._reader.read()
        await self._upkeep.settle(snapshot)
        if await self._upkeep.sweep(snapshot):
            snapshot = await self._reader.read()
        await self._memory.save(snapshot, self._script.model_name)
        self.checked_at = self._clock.now()

    async def _in_order(self, book: DecisionLog, snapshot: Snapshot) -> bool:
        """Squares the keeper, its log and the chain. False if that outdated the snapshot."""
        context, terms, declared = self._context, snapshot.approval.terms, self._script.declared
        key = context.agent_key.pubkey()
        if snapshot.config.agent != key:
            raise BadInput(f"the published agent key is {snapshot.config.agent}, and this keeper holds {key}")
        if snapshot.companion.script != snapshot.approval.script:
            raise BadInput(f"the coin was launched with the script {snapshot.companion.script}")
        if self._script.hashes != (terms.declaration_hash, terms.rules_hash):
            raise BadInput("the stored agent.json or rules.json is not the one that was approved")
        if book.last is None:
            await book.append(
                book.seal(Declaration(**book.heading(snapshot), agent=declared.agent, rules=declared.rules))
            )
        if snapshot.companion.agent != key:
            if snapshot.can_step:
                sender = context.fee_payer.pubkey()
                hold = step(
                    context.program, sender=sender, mint=self._mint, approval=snapshot.approval, venue=None
                )
                await self._outbox.run([hold], units=HOLD_COMPUTE_UNITS)
                self.checked_at -= CHECK_S
                return False
        elif not await book.accounts_for(snapshot):
            seq, missing = snapshot.tail.seq, snapshot.tail.record_hash.hex()
            cause = f"decision {seq} is on chain and not in the log: lost data, or a leaked key"
            alert(Alert.LOG_GAP, str(self._mint), cause)
            await book.append(book.seal(Gap(**book.heading(snapshot), seq=seq, missing=missing)))
        return True

    async def _consider(
        self, book: DecisionLog, agent: Agent, snapshot: Snapshot, read_at: float
    ) -> Entry | None:
        """Decides, if it is time to."""
        assert book.last
        last, now = book.last.record, snapshot.time
        free_at = last.time + agent.cadence.min_secs if isinstance(last, Decision | Gap) else now
        if snapshot.tail.stands(now):
            free_at = max(free_at, snapshot.tail.until + 1)
        if now < free_at:
            self._may_decide_at = self._clock.now() + free_at - now
            return None
        rest = reason_to_rest(
            snapshot,
            traded_at=self.follower.progress.traded_at,
            least_pot=round(self._context.settings.least_pot_sol * LAMPORTS_PER_SOL),
            least_bill=await self._decider.bill(),
        )
        if rest:
            if not (isinstance(last, Sleep) and last.reason is rest):
                await book.append(book.seal(Sleep(**book.heading(snapshot), reason=rest)))
            wakes_on_trade = rest is Rest.NO_TRADES and agent.cadence.on == "trade"
            self._trades_answered = self.follower.trades if wakes_on_trade else self._trades_answered
            self._may_decide_at = self._clock.now() + (0 if wakes_on_trade else CHECK_S)
            return None
        if not self._triggered():
            return None
        self._may_decide_at = read_at + agent.cadence.min_secs
        if "holders" in agent.state or snapshot.approval.terms.holders_per_step:
            await self._memory.count_holders(now)
        return await self._decider.decide(
            book, snapshot, self._memory.situation(snapshot, self._last_action), read_at
        )

    async def _finish(self, entry: Entry) -> None:
        assert self._script.agent
        self._note(await self._executor.finish(entry, self._script.agent))

    def _note(self, entry: Entry | None) -> None:
        if entry and entry.status == "spent" and isinstance(entry.record, Decision) and self._script.agent:
            self._last_action = self._script.agent.option(entry.record.outcome.option)
