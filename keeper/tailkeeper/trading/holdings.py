"""Counts each wallet's tokens: what it was given is earnings, and an empty account is closed for its rent."""

import math
from collections import Counter
from functools import partial

from msgspec.structs import replace
from solders.pubkey import Pubkey
from sqlalchemy import Connection

from tailkeeper.store import trade_writes
from tailkeeper.trading import build, ledger
from tailkeeper.trading.books import Books
from tailkeeper.trading.build import Budget
from tailkeeper.trading.guard import Intent
from tailkeeper.trading.signing import Signer
from tailkeeper.trading.simulation import token_account
from tailkeeper.trading.wallet import Order, Token, Wallet
from tailkeeper_sdk.errors import BadData
from tailkeeper_sdk.replies.trading import Trade
from tailkeeper_sdk.rpc import Account, Rpc, Sender
from tailkeeper_sdk.rpc.replies import AtSlot, KeyedAccount
from tailkeeper_sdk.tokens import TOKEN_PROGRAMS, Mint, ata

CHECK_S = 30
RECOUNT_S = 600


def _token(minted: Account | None, program: Pubkey) -> Token | None:
    """A mint can be closed, and anything put at its address, while accounts of it remain."""
    if minted is None or minted.owner != str(program):
        return None
    try:
        return Token(str(program), Mint.from_bytes(minted.data).decimals)
    except BadData:
        return None


class Holdings:
    def __init__(self, books: Books, signer: Signer, rpc: Rpc, sender: Sender) -> None:
        self._books = books
        self._signer = signer
        self._rpc = rpc
        self._sender = sender
        self._counted_at: dict[str, float] = {}
        self._closings: Counter[str] = Counter()

    async def check(self) -> None:
        """One wallet a round, since each costs calls of its own."""
        now = self._books.clock.now()
        waiting = {desk: self._counted_at.get(desk, -math.inf) for desk in self._books.wallets}
        if waiting and now - waiting[desk := min(waiting, key=waiting.__getitem__)] >= RECOUNT_S:
            self._counted_at[desk] = now
            await self.count(desk)

    async def count(self, desk: str) -> None:
        wallet = self._books.wallets[desk]
        if wallet.pending or not (programs := await self._mints(wallet)):
            return
        own, now = Pubkey.from_string(wallet.address), self._books.clock.now()
        wanted = [own, *programs, *(ata(own, mint, program) for mint, program in programs.items())]
        slot, (sol, *found) = await self._rpc.accounts(wanted, min_slot=wallet.slot)
        if (sol.lamports if sol else 0) < wallet.balance:
            return  # something has left that the ledger has not seen, or this is another cluster
        steps, empty = [], []
        for (mint, program), minted, held in zip(
            programs.items(), found, found[len(programs) :], strict=False
        ):
            if (token := _token(minted, program)) is None:
                continue
            account = token_account(held)
            amount = account.amount if account else 0
            count = partial(ledger.count_token, mint=str(mint), token=token, held=amount)
            steps.append(partial(count, limits=self._books.limits, now=now))
            if account and not amount and not account.frozen:
                empty.append(Intent("close", own, mint, program))

        def book(connection: Connection, stored: Wallet) -> Wallet:
            if stored.revision != wallet.revision:
                return stored
            return replace(trade_writes.book(connection, stored, steps), slot=max(slot, stored.slot))

        await self._books.change(desk, book)
        if empty and wallet.sol.principal + wallet.sol.profit and not self._signer.switches.against_signing():
            # In turn, because some can never be closed.
            self._closings[desk] += 1
            await self._close(desk, empty[self._closings[desk] % len(empty)])

    async def _mints(self, wallet: Wallet) -> dict[Pubkey, Pubkey]:
        """With their token programs. The node's index may lag, so it only adds to those that are known."""
        known = {mint: token.program for mint, token in wallet.tokens.items() if token.funds.held}
        known |= {mint: position.program for mint, position in wallet.positions.items()}
        programs = {Pubkey.from_string(mint): Pubkey.from_string(program) for mint, program in known.items()}
        options = {"encoding": "base64", "commitment": "confirmed"}
        for program in TOKEN_PROGRAMS:
            which, shape = {"programId": program}, AtSlot[list[KeyedAccount]]
            reply = await self._rpc.call(
                "getTokenAccountsByOwner", wallet.address, which, options, shape=shape
            )
            programs |= {held.mint: program for row in reply.value if (held := token_account(row.account))}
        return programs

    async def _close(self, desk: str, intent: Intent) -> None:
        async with self._books.turn(desk) as wallet:
            budget = Budget.of(await self._sender.terms(), build.TOKEN_UNITS, wallet.revision)
            signed, slot = await self._signer.trade(wallet, intent, build.close(intent), budget)
            trade = Trade(0, desk, self._books.clock.now(), "close", "pending", mint=str(intent.mint))
            await self._books.change(desk, partial(trade_writes.begin, order=Order(trade, signed, slot)))
