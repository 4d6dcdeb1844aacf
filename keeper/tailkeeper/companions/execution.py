"""Sees an action through: its step, its receipt and its journal. The chain says how far it has got."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing

from msgspec.structs import replace
from solders.pubkey import Pubkey
from sqlalchemy import Connection

from tailkeeper.companions import journal
from tailkeeper.companions.context import Context
from tailkeeper.companions.outbox import Outbox
from tailkeeper.companions.snapshot import Reader, Snapshot
from tailkeeper.store import companions, decisions
from tailkeeper_sdk.companion.addresses import coin_addresses
from tailkeeper_sdk.companion.receipts import Receipt
from tailkeeper_sdk.companion.step import STEP_COMPUTE_UNITS, step
from tailkeeper_sdk.decisions.record import Decision, Entry, Status
from tailkeeper_sdk.declarations.agent import Agent
from tailkeeper_sdk.pump.maths import BPS
from tailkeeper_sdk.rpc import Expired, NoHistory, Transaction, TransactionFailed

log = logging.getLogger(__name__)
_RETRY_S = 5
_RECEIPT_TRIES = 36
_Found = tuple[Transaction, Receipt]


class _NotServed(Exception):
    pass


class Executor:
    def __init__(
        self,
        context: Context,
        mint: Pubkey,
        reader: Reader,
        outbox: Outbox,
        holders: Callable[[Snapshot], Awaitable[Sequence[Pubkey]]],
    ) -> None:
        self._context = context
        self._mint = mint
        self._coin = coin_addresses(context.program, mint)
        self._reader = reader
        self._outbox = outbox
        self._holders = holders

    async def resume(self, entry: Entry, agent: Agent) -> Entry:
        """`finish`, after a restart has forgotten the slot in which the `decide` landed."""
        assert isinstance(entry.record, Decision)
        assert entry.record.action
        action, snapshot = entry.record.action, await self._reader.read()
        # A node that does not show it may be behind. Only past `until` is that no matter.
        while snapshot.tail.seq < action.seq and snapshot.time <= action.until:
            await self._context.clock.sleep(_RETRY_S)
            snapshot = await self._reader.read()
        return await self.finish(entry, agent)

    async def finish(self, entry: Entry, agent: Agent) -> Entry:
        """Of an action whose `decide` has landed or never will. Returns it as spent, expired or lost."""
        assert isinstance(entry.record, Decision)
        choice, hashed = journal.choice(agent, entry.record.outcome), bytes.fromhex(entry.hash)
        snapshot = await self._reader.read()
        if snapshot.tail.record_hash == hashed and entry.status == "sending":
            entry = await self._mark(entry, "standing")
        own_step = None
        while snapshot.tail.record_hash == hashed and self._spendable(snapshot):
            own_step = await self._step(snapshot)
            snapshot = await self._reader.read()
        in_tail = snapshot.tail.record_hash == hashed
        if in_tail and snapshot.tail.unspent:
            return await self._mark(entry, "expired")
        found = await self._find_receipt(entry, own_step, snapshot.slot, spent=in_tail)
        if not (found or in_tail):
            return await self._mark(entry, "lost" if entry.status == "sending" else "expired")
        if found is None:
            return await self._mark(replace(entry, journal=f"{choice}."), "spent")
        transaction, receipt = found
        told = f"{choice}: {journal.deeds(transaction, receipt, self._coin)}."
        builders_share = receipt.bill * snapshot.approval.terms.builder_bps // BPS
        entry = replace(entry, step=transaction.signature, journal=told)
        entry = await self._mark(entry, "spent", receipt.bill, builders_share)
        if agent.nlg and self._context.narrator:
            self._context.narrator.retell(entry, agent.nlg)
        return entry

    @staticmethod
    def _spendable(snapshot: Snapshot) -> bool:
        # Revoked or not: the admin may undo that while the decision stands.
        return snapshot.tail.stands(snapshot.time) and snapshot.companion.agent == snapshot.config.agent

    async def _step(self, snapshot: Snapshot) -> str | None:
        context = self._context
        instruction = step(
            context.program,
            sender=context.fee_payer.pubkey(),
            mint=self._mint,
            approval=snapshot.approval,
            venue=snapshot.venue,
            holders=await self._holders(snapshot),
        )
        try:
            return await self._outbox.run([instruction], units=STEP_COMPUTE_UNITS)
        except (Expired, TransactionFailed) as error:
            log.warning("%s: the step will be tried again while its decision stands: %s", self._mint, error)
            await context.clock.sleep(_RETRY_S)
            return None

    async def _find_receipt(
        self, entry: Entry, own_step: str | None, slot: int, *, spent: bool
    ) -> _Found | None:
        """Anyone may have sent the step that spent it, and the node that is asked may not have it yet."""
        for _ in range(_RECEIPT_TRIES):
            try:
                own = await self._receipt_in(own_step, entry) if own_step else None
                if (found := own or await self._search(entry, slot)) or not spent:
                    return found
            except _NotServed:
                pass
            except NoHistory:
                break
            await self._context.clock.sleep(_RETRY_S)
        return None

    async def _search(self, entry: Entry, slot: int) -> _Found | None:
        rows = self._context.rpc.signatures(self._coin.state, until=entry.decide, min_slot=slot)
        async with aclosing(rows):
            async for row in rows:
                if row.slot < entry.record.slot:
                    break
                if row.err is None and (found := await self._receipt_in(row.signature, entry)):
                    return found
        return None

    async def _receipt_in(self, signature: str, entry: Entry) -> _Found | None:
        if (transaction := await self._context.rpc.transaction(signature)) is None:
            raise _NotServed
        for call in transaction.invocations(str(self._context.program)):
            receipt = Receipt.decode(call.data)
            if receipt and (receipt.mint, receipt.record_hash.hex()) == (self._mint, entry.hash):
                return transaction, receipt
        return None

    async def _mark(self, entry: Entry, status: Status, bill: int = 0, builders_share: int = 0) -> Entry:
        entry, now = replace(entry, status=status), self._context.clock.now()

        def write(connection: Connection) -> None:
            decisions.update_fate(connection, entry, now)
            if status == "spent":
                companions.book_bill(connection, entry.record.mint, bill, builders_share)

        await self._context.database.write(write)
        return entry
