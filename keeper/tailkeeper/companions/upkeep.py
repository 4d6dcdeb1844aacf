"""Money that waits: creator fees to the pot and the payee, bills to the builder and the operator."""

from solders.instruction import Instruction

from tailkeeper.companions.context import Context
from tailkeeper.companions.memory import Remembered
from tailkeeper.companions.outbox import Outbox
from tailkeeper.companions.snapshot import Snapshot
from tailkeeper.loops import report
from tailkeeper_sdk.companion import fees
from tailkeeper_sdk.rpc import Expired, TransactionFailed
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL

_SETTLE_COMPUTE_UNITS = 40_000


class Upkeep:
    def __init__(self, context: Context, outbox: Outbox, kept: Remembered) -> None:
        self._context = context
        self._outbox = outbox
        self._kept = kept
        self._sweep_at = 0.0

    async def sweep(self, snapshot: Snapshot) -> bool:
        """Whether it tried, which outdates the snapshot."""
        context, settings, now = self._context, self._context.settings, self._context.clock.now()
        if now < self._sweep_at or snapshot.fees.lamports < settings.sweep_min_sol * LAMPORTS_PER_SOL:
            return False
        self._sweep_at = now + settings.sweep_interval_s
        payer, graduated = context.fee_payer.pubkey(), snapshot.fees.graduated
        instructions = fees.sweep(context.program, snapshot.companion, payer=payer, graduated=graduated)
        await self._send(
            snapshot, "sweeping creator fees", instructions, fees.SWEEP_COMPUTE_UNITS, snapshot.fees.rent
        )
        return True

    async def settle(self, snapshot: Snapshot) -> None:
        """Only after new bills, so a builder whose wallet cannot receive costs nothing meanwhile."""
        context, kept, companion = self._context, self._kept, snapshot.companion
        due_at = (kept.settled_at or companion.launched_at) + context.settings.settle_interval_s
        if snapshot.time < due_at or companion.receipts == kept.settled_receipts:
            return
        kept.settled_at = snapshot.time
        payout = snapshot.config.roles.payout
        settle = fees.settle(context.program, mint=companion.mint, approval=snapshot.approval, payout=payout)
        if await self._send(snapshot, "paying out bills", [settle], _SETTLE_COMPUTE_UNITS):
            kept.settled_receipts = companion.receipts

    async def _send(
        self, snapshot: Snapshot, what: str, instructions: list[Instruction], units: int, rent: int = 0
    ) -> bool:
        try:
            await self._outbox.run(instructions, units=units, rent=rent)
        except (Expired, TransactionFailed) as error:
            report(f"{snapshot.companion.mint}: {what}", error)
            return False
        return True
