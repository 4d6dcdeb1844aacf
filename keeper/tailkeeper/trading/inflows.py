"""Keeps each ledger equal to its wallet's SOL, by finding the transactions that others sent it."""

import logging
from functools import partial

from msgspec.structs import replace
from sqlalchemy import Connection

from tailkeeper.store import trade_writes, trades
from tailkeeper.trading import ledger, wording
from tailkeeper.trading.books import Books
from tailkeeper.trading.errands import Errands
from tailkeeper.trading.fills import transfer_of
from tailkeeper.trading.funds import Dated
from tailkeeper.trading.ledger import Transfer
from tailkeeper.trading.wallet import Wallet
from tailkeeper_sdk.rpc import Rpc

log = logging.getLogger(__name__)
CHECK_S = 10
IDLE_CHECK_S = 60  # where no wallet can sign, nothing waits for its balance
PATIENCE_S = 3_600
_BATCH = 20


class Inflows:
    def __init__(self, books: Books, errands: Errands, rpc: Rpc) -> None:
        self.unexplained: dict[str, Dated] = {}
        self._books = books
        self._errands = errands
        self._rpc = rpc

    async def check(self) -> None:
        """One read covers a hundred wallets. Only those that differ from their ledger cost more."""
        quiet = [wallet for wallet in self._books.wallets.values() if not wallet.pending]
        newest = max((wallet.slot for wallet in quiet), default=0)
        _, accounts = await self._rpc.accounts([wallet.address for wallet in quiet], min_slot=newest)
        for wallet, account in zip(quiet, accounts, strict=True):
            if (account.lamports if account else 0) == wallet.balance:
                self.unexplained.pop(wallet.desk, None)
            else:
                self.look_into(wallet.desk)

    def look_into(self, desk: str) -> None:
        self._errands.start("finding transfers to", desk, partial(self._explain, desk))

    async def _explain(self, desk: str) -> None:
        if (wallet := self._books.wallets[desk]).pending:
            return
        # Read again alone, because only then is the slot exactly this balance's.
        slot, (account,) = await self._rpc.accounts([wallet.address], min_slot=wallet.slot)
        transfers: list[Transfer] = []
        signatures = await self._unbooked(wallet, slot)
        # Booked as they are found, so that neither a trade nor a failure makes a long search start again.
        for start in range(0, len(signatures), _BATCH):
            if found := await self._transfers(wallet, signatures[start : start + _BATCH]):
                await self._books.change(desk, partial(self._book, transfers=found, slot=slot))
                transfers += found
        gap = (account.lamports if account else 0) - wallet.balance - sum(each.lamports for each in transfers)
        await self._conclude(desk, wallet.revision + len(transfers), gap, slot)

    async def _conclude(self, desk: str, revision: int, gap: int, slot: int) -> None:
        """The gap means something only if nothing but the search has moved the books."""
        if self._books.wallets[desk].revision != revision or (gap and not self._gives_up(desk, gap)):
            return

        def close(connection: Connection, stored: Wallet) -> Wallet:
            if stored.revision != revision:
                return stored
            rest = [Transfer(None, gap)] if gap else []
            return replace(self._book(connection, stored, rest, slot), booked_slot=slot)

        await self._books.change(desk, close)
        self.unexplained.pop(desk, None)

    def _book(self, connection: Connection, wallet: Wallet, transfers: list[Transfer], slot: int) -> Wallet:
        steps = [partial(ledger.receive, transfer=each, now=self._books.clock.now()) for each in transfers]
        return replace(trade_writes.book(connection, wallet, steps), slot=max(slot, wallet.slot))

    def _gives_up(self, desk: str, gap: int) -> bool:
        """SOL whose sender stays unknown is earnings. SOL that is missing is never written off unseen."""
        noted, now = self.unexplained.get(desk), self._books.clock.now()
        if noted is None or noted.amount != gap:
            noted = self.unexplained[desk] = Dated(now, gap)
            log.warning(
                "the RPC's history leaves %s SOL in the wallet of %s unexplained", wording.sol(gap), desk
            )
        return gap > 0 and now - noted.at >= PATIENCE_S

    async def _unbooked(self, wallet: Wallet, slot: int) -> list[str]:
        """Up to `slot`, oldest first."""
        signatures = []
        async for row in self._rpc.signatures(wallet.address, min_slot=slot):
            if row.slot <= wallet.booked_slot:
                break
            if row.slot <= slot:
                signatures.append(row.signature)
        return await self._books.database.read(trades.unbooked, wallet.desk, signatures[::-1])

    async def _transfers(self, wallet: Wallet, signatures: list[str]) -> list[Transfer]:
        transfers = []
        for signature in signatures:
            landed = await self._rpc.transaction(signature)
            if landed and (transfer := transfer_of(landed, wallet)).lamports:
                transfers.append(transfer)
        return transfers
