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
PATIENCE_S = 3_600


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
                self.look_into(wallet)

    def look_into(self, wallet: Wallet) -> None:
        if not wallet.pending:
            self._errands.start("finding transfers to", wallet.desk, partial(self._explain, wallet))

    async def _explain(self, wallet: Wallet) -> None:
        # Read again alone, because only then is the slot exactly this balance's.
        slot, (account,) = await self._rpc.accounts([wallet.address], min_slot=wallet.slot)
        transfers = await self._transfers(wallet, slot)
        if self._books.wallets[wallet.desk].revision != wallet.revision:
            return
        now = self._books.clock.now()
        gap = (account.lamports if account else 0) - wallet.balance - sum(each.lamports for each in transfers)
        if gap and self._gives_up(wallet.desk, gap, now):
            transfers, gap = [*transfers, Transfer(None, gap)], 0

        def book(connection: Connection, stored: Wallet) -> Wallet:
            if stored.revision != wallet.revision:
                return stored
            steps = [partial(ledger.receive, transfer=each, now=now) for each in transfers]
            booked = trade_writes.book(connection, stored, steps)
            return replace(
                booked, slot=max(slot, stored.slot), booked_slot=stored.booked_slot if gap else slot
            )

        if transfers:
            await self._books.change(wallet.desk, book)
        if not gap:
            self.unexplained.pop(wallet.desk, None)

    def _gives_up(self, desk: str, gap: int, now: float) -> bool:
        """SOL whose sender stays unknown is earnings. SOL that is missing is never written off unseen."""
        noted = self.unexplained.get(desk)
        if noted is None or noted.amount != gap:
            noted = self.unexplained[desk] = Dated(now, gap)
            log.warning(
                "the RPC's history leaves %s SOL in the wallet of %s unexplained", wording.sol(gap), desk
            )
        return gap > 0 and now - noted.at >= PATIENCE_S

    async def _transfers(self, wallet: Wallet, slot: int) -> list[Transfer]:
        """Up to `slot`, oldest first."""
        signatures = []
        async for row in self._rpc.signatures(wallet.address, min_slot=slot):
            if row.slot <= wallet.booked_slot:
                break
            if row.slot <= slot:
                signatures.append(row.signature)
        transfers = []
        for signature in reversed(await self._books.database.read(trades.unbooked, wallet.desk, signatures)):
            landed = await self._rpc.transaction(signature)
            if landed and (transfer := transfer_of(landed, wallet)).lamports:
                transfers.append(transfer)
        return transfers
