"""A companion's transactions: each is stored before it leaves, and its fee is booked when it lands."""

from collections.abc import Sequence
from contextlib import suppress

from solders.instruction import Instruction
from solders.keypair import Keypair

from tailkeeper.companions.context import Context
from tailkeeper.companions.snapshot import Reader
from tailkeeper.store import sends
from tailkeeper.store.sends import Send
from tailkeeper_sdk.rpc import Expired, PreflightFailed, TransactionFailed


class Outbox:
    def __init__(self, context: Context, mint: str, reader: Reader) -> None:
        self._context = context
        self._mint = mint
        self._reader = reader

    async def sign(self, instructions: Sequence[Instruction], *signers: Keypair, units: int) -> Send:
        signed = await self._context.sender.sign(instructions, self._context.fee_payer, *signers, units=units)
        return Send(signed, self._mint, (await self._context.sender.terms()).fee(1 + len(signers), units))

    async def deliver(self, send: Send, *, sent_before: bool = False) -> None:
        """Of one that is stored. Raises `Expired` or `TransactionFailed` unless it took effect."""
        try:
            landed = await self._context.sender.land(send.signed, sent_before=sent_before)
        except (Expired, PreflightFailed):
            await self._context.database.write(sends.settle, send, cost=0)
            raise
        self._reader.saw(landed.slot)
        cost = send.fee + (send.rent if landed.err is None else 0)
        await self._context.database.write(sends.settle, send, cost=cost)
        if landed.err is not None:
            raise TransactionFailed(landed.err)

    async def run(self, instructions: Sequence[Instruction], *, units: int, rent: int = 0) -> str:
        send = (await self.sign(instructions, units=units))._replace(rent=rent)
        await self._context.database.write(sends.add, send)
        await self.deliver(send)
        return send.signed.signature

    async def resume(self) -> None:
        """Sees through whatever was in flight when the keeper stopped. The chain then shows what it did."""
        for send in await self._context.database.read(sends.unsettled, self._mint):
            with suppress(Expired, TransactionFailed):
                await self.deliver(send, sent_before=True)
