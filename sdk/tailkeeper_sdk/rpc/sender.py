"""Signing a transaction, and seeing it land or expire."""

import asyncio
import itertools
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from solders.compute_budget import set_compute_unit_limit, set_compute_unit_price
from solders.hash import Hash
from solders.instruction import Instruction
from solders.keypair import Keypair
from solders.message import Message
from solders.pubkey import Pubkey
from solders.transaction import Transaction

from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.rpc.client import MAX_STATUSES, Address, Rpc
from tailkeeper_sdk.rpc.errors import (
    Expired,
    InvalidRequest,
    MethodRefused,
    PreflightFailed,
    RpcError,
    TransactionFailed,
)
from tailkeeper_sdk.rpc.replies import EpochInfo

MAX_TRANSACTION_BYTES = 1232
SIGNATURE_FEE = 5000
_TERMS_LIFE_S = 5.0
_RESEND_S = 2.0


class Signed(NamedTuple):
    """All that must be stored before sending, to learn its fate after a crash."""

    signature: str
    raw: bytes
    last_valid_height: int


class Landed(NamedTuple):
    slot: int
    err: Any
    """The program's error; None if it succeeded. The fee was paid either way."""


class Terms(NamedTuple):
    blockhash: Hash
    last_valid_height: int
    unit_price: int
    """Micro-lamports a compute unit."""

    def fee(self, signatures: int, units: int) -> int:
        return signatures * SIGNATURE_FEE - (-units * self.unit_price // 1_000_000)


class Sender:
    """Bids what recent blocks charged for writing to what `contended` gives, up to `max_unit_price`."""

    def __init__(
        self,
        rpc: Rpc,
        *,
        max_unit_price: int = 500_000,
        contended: Callable[[], Awaitable[Sequence[Address]]] | None = None,
        poll_s: float = 0.4,
    ) -> None:
        self._rpc = rpc
        self._max_unit_price = max_unit_price
        self._contended = contended
        self._poll_s = poll_s
        self._terms: tuple[float, Terms] | None = None
        self._fetching_terms = asyncio.Lock()
        self._asked: Counter[int] = Counter()
        self._waiting: dict[Signed, list[asyncio.Future[Landed | None]]] = {}
        self._watcher: asyncio.Task[None] | None = None

    async def terms(self, *, within_s: float = _TERMS_LIFE_S) -> Terms:
        """Older ones will do for an estimate, but not to sign with."""
        async with self._fetching_terms:
            now = asyncio.get_running_loop().time()
            if self._terms is None or now - self._terms[0] > within_s:
                latest, unit_price = await asyncio.gather(self._rpc.blockhash(), self._unit_price())
                blockhash = Hash.from_string(latest.blockhash)
                if self._terms and self._terms[1].blockhash != blockhash:
                    self._asked.clear()
                self._terms = now, Terms(blockhash, latest.last_valid_block_height, unit_price)
            return self._terms[1]

    async def _unit_price(self) -> int:
        accounts = await self._contended() if self._contended else ()
        try:
            fees = sorted(await self._rpc.priority_fees(accounts))
        except MethodRefused:
            return self._max_unit_price
        return min(fees[len(fees) * 3 // 4], self._max_unit_price) if fees else 0

    def message(
        self, instructions: Sequence[Instruction], payer: Pubkey, terms: Terms, units: int
    ) -> Message:
        # A request made again under one blockhash gets one more unit, or it would be the same transaction.
        request = hash((payer, units, *map(bytes, instructions)))
        limit = set_compute_unit_limit(units + self._asked[request])
        self._asked[request] += 1
        budget = [limit, set_compute_unit_price(terms.unit_price)]
        return Message.new_with_blockhash([*budget, *instructions], payer, terms.blockhash)

    async def sign(
        self, instructions: Sequence[Instruction], payer: Keypair, *others: Keypair, units: int = 400_000
    ) -> Signed:
        terms = await self.terms()
        message = self.message(instructions, payer.pubkey(), terms, units)
        transaction = Transaction([payer, *others], message, terms.blockhash)
        raw = bytes(transaction)
        if len(raw) > MAX_TRANSACTION_BYTES:
            raise BadInput(f"the transaction has {len(raw)} bytes, and at most {MAX_TRANSACTION_BYTES} fit")
        return Signed(str(transaction.signatures[0]), raw, terms.last_valid_height)

    async def land(self, signed: Signed, *, sent_before: bool = False) -> Landed:
        """Sends the same bytes until they are confirmed. Outlasts any outage of the RPC.

        Raises `PreflightFailed` or `Expired`, and either means that it never lands.
        """
        try:
            await self._rpc.send(signed.raw, preflight=not sent_before)
        except PreflightFailed as failure:
            if failure.err != "AlreadyProcessed" and not sent_before:
                raise
        except RpcError as error:
            # After any reply but a plain refusal, the node may have passed it on.
            if isinstance(error, InvalidRequest | MethodRefused) and not sent_before:
                raise PreflightFailed(str(error)) from None
        fate: asyncio.Future[Landed | None] = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(signed, []).append(fate)
        if self._watcher is None or self._watcher.done():
            self._watcher = asyncio.create_task(self._watch())
        try:
            while not (await asyncio.wait([fate], timeout=_RESEND_S))[0]:
                with suppress(RpcError):
                    await self._rpc.send(signed.raw, preflight=False)
            if (landed := fate.result()) is None:
                raise Expired("the transaction's blockhash expired before it landed")
            return landed
        finally:
            self._waiting[signed].remove(fate)
            if not self._waiting[signed]:
                del self._waiting[signed]
            if not self._waiting:
                self._watcher.cancel()
                self._watcher = None

    async def run(
        self, instructions: Sequence[Instruction], payer: Keypair, *others: Keypair, units: int = 400_000
    ) -> str:
        """Signs and lands work that is safe to repeat, and so needs no record first."""
        signed = await self.sign(instructions, payer, *others, units=units)
        if err := (await self.land(signed)).err:
            raise TransactionFailed(err)
        return signed.signature

    async def _watch(self) -> None:
        """One poll serves every transaction in flight."""
        for round_ in itertools.count():
            with suppress(RpcError):
                # Finalized and read first: what is unseen after this moment is on no fork.
                final = await self._rpc.progress("finalized") if round_ % 5 == 4 else None
                waiting = list(self._waiting)
                for start in range(0, len(waiting), MAX_STATUSES):
                    await self._settle(waiting[start : start + MAX_STATUSES], final)
            await asyncio.sleep(self._poll_s)

    async def _settle(self, batch: list[Signed], final: EpochInfo | None) -> None:
        dead = {signed for signed in batch if final and final.block_height > signed.last_valid_height}
        found = await self._rpc.statuses([signed.signature for signed in batch], search_history=bool(dead))
        caught_up = final is not None and found.context.slot >= final.absolute_slot
        for signed, status in zip(batch, found.value, strict=True):
            for fate in self._waiting.get(signed, ()):
                if fate.done():
                    continue
                if status and status.confirmation_status in ("confirmed", "finalized"):
                    fate.set_result(Landed(status.slot, status.err))
                elif status is None and signed in dead and caught_up:
                    fate.set_result(None)
