"""One decision: the facts, the model's answer, the signed record, and for an action its `decide`."""

import logging

from solders.pubkey import Pubkey

from tailkeeper.companions.context import Context
from tailkeeper.companions.declared import Script
from tailkeeper.companions.deliberation import Deliberation, deliberate
from tailkeeper.companions.facts import Situation, state_of
from tailkeeper.companions.log import DecisionLog
from tailkeeper.companions.outbox import Outbox
from tailkeeper.companions.schedule import bill_for
from tailkeeper.companions.snapshot import Snapshot
from tailkeeper.store import companions
from tailkeeper_sdk.companion.step import STEP_COMPUTE_UNITS
from tailkeeper_sdk.decisions.record import Action, Decision, Entry, decide_for
from tailkeeper_sdk.decisions.verdict import Reason, held
from tailkeeper_sdk.rpc import Expired, TransactionFailed
from tailkeeper_sdk.rpc.sender import Terms
from tailkeeper_sdk.tail import DECIDE_COMPUTE_UNITS

log = logging.getLogger(__name__)
_ESTIMATE_LIFE_S = 600


class Decider:
    def __init__(self, context: Context, mint: Pubkey, script: Script, outbox: Outbox) -> None:
        self._context = context
        self._mint = mint
        self._script = script
        self._outbox = outbox

    async def least_bill(self, snapshot: Snapshot) -> int:
        return self._bill(snapshot, await self._context.sender.terms(within_s=_ESTIMATE_LIFE_S), 0)

    def _bill(self, snapshot: Snapshot, terms: Terms, costs: int) -> int:
        """For those costs, a `decide` and its step."""
        fees = terms.fee(2, DECIDE_COMPUTE_UNITS) + terms.fee(1, STEP_COMPUTE_UNITS)
        margin_pct = self._context.settings.bill_margin_pct
        return bill_for(costs + fees, margin_pct, snapshot.approval.terms.builder_bps)

    async def decide(
        self, book: DecisionLog, snapshot: Snapshot, situation: Situation, read_at: float
    ) -> Entry:
        """`read_at` is the keeper's time just before the snapshot."""
        context, agent = self._context, self._script.agent
        assert agent
        life, state = context.settings.decision_life_s, state_of(situation, agent.state)
        if snapshot.approval.terms.holders_per_step and situation.headcount is None:
            answer = Deliberation(held(Reason.UNKNOWN_FACT, "holders"))
        else:
            deadline, coin = read_at + life / 2, str(self._mint)
            answer = await deliberate(self._script.model, agent, state, context.clock, deadline, coin)
        action = None
        if answer.outcome.reason is Reason.ACT:
            unbilled = await context.database.read(companions.unbilled, str(self._mint))
            bill = self._bill(snapshot, await context.sender.terms(), unbilled + answer.cost)
            action = Action(book.next_seq(snapshot), snapshot.time + life, bill)
        record = Decision(
            **book.heading(snapshot),
            state=state,
            model=answer.model,
            probabilities=answer.probabilities,
            outcome=answer.outcome,
            action=action,
            usage=answer.usage,
        )
        entry = book.seal(record)
        if (arguments := decide_for(record, bytes.fromhex(entry.hash))) is None:
            await book.append(entry, cost=answer.cost)
            return entry
        key, script = context.agent_key, snapshot.approval.script
        instruction = arguments.instruction(
            context.program, script=script, mint=self._mint, agent=key.pubkey()
        )
        send = await self._outbox.sign([instruction], key, units=DECIDE_COMPUTE_UNITS)
        entry.status, entry.decide = "sending", send.signed.signature
        await book.append(entry, cost=answer.cost, decide=send)
        try:
            await self._outbox.deliver(send)
        except (Expired, TransactionFailed) as error:
            log.warning("%s: the `decide` of record %d did not land: %s", self._mint, record.index, error)
        return entry
