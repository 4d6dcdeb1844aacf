"""From an armed desk's call to a stored buy, or to the reason why there is none."""

import asyncio
from functools import partial

from solders.pubkey import Pubkey
from sqlalchemy import Connection

from tailkeeper.desks.paper import cap_of
from tailkeeper.loops import report
from tailkeeper.store import trade_writes, trades
from tailkeeper.trading import build, ledger
from tailkeeper.trading.books import Books
from tailkeeper.trading.build import Budget
from tailkeeper.trading.guard import Intent
from tailkeeper.trading.limits import least_tokens, size_buy
from tailkeeper.trading.reasons import Reason, Refused, refuse
from tailkeeper.trading.signing import Signer
from tailkeeper.trading.venue import read_venue
from tailkeeper.trading.wallet import Order, Quoted, Wallet
from tailkeeper_sdk.errors import TailkeeperError
from tailkeeper_sdk.pump.accounts import Global
from tailkeeper_sdk.pump.maths import quote_spend
from tailkeeper_sdk.replies.desks import Call
from tailkeeper_sdk.replies.trading import Trade
from tailkeeper_sdk.rpc import Rpc, Sender

STALE_S = 60
# These suggest that pump.fun has changed under us, so several in a row stop the buying.
_FAILURES = (Reason.SIMULATION_FAILED, Reason.SOL_LOSS, Reason.TOKEN_LOSS, Reason.CONTROL_LOST)


def _amount(verdict: int | Reason) -> int:
    if isinstance(verdict, Reason):
        raise Refused(verdict)
    return verdict


class Buying:
    def __init__(self, books: Books, signer: Signer, rpc: Rpc, sender: Sender) -> None:
        self._books = books
        self._signer = signer
        self._rpc = rpc
        self._sender = sender
        self._last: tuple[Global, Pubkey] | None = None  # the settings and token program of the last buy

    async def buy(self, call: Call) -> None:
        try:
            async with self._books.turn(call.desk) as wallet:
                await self._order(wallet, call)
        except Refused as refusal:
            await self._decline(call, refusal.why)
        except TailkeeperError as error:
            report(f"buying {call.launch.mint}", error)
            await self._decline(call, Reason.UNREADABLE)

    async def _order(self, wallet: Wallet, call: Call) -> None:
        while True:
            order = await self._prepare(wallet, call)
            wallet = await self._books.change(call.desk, partial(self._begin, call=call, order=order))
            if order.signed.signature in wallet.pending:
                return

    def _size(self, wallet: Wallet, call: Call, in_coin: int) -> int:
        now = self._books.clock.now()
        refuse(self._signer.switches.against_buying())
        refuse(Reason.STALE_CALL if abs(now - call.launch.at) > STALE_S else None)
        return _amount(size_buy(wallet, self._books.limits, call.launch.mint, in_coin, now))

    def _likely_changed(self, mint: Pubkey, own: Pubkey) -> list[Pubkey]:
        """If the guess is right, the simulation needs no read of its own."""
        if self._last is None:
            return []
        settings, program = self._last
        instructions = build.buy(Intent("buy", own, mint, program), settings)
        return [meta.pubkey for each in instructions for meta in each.accounts if meta.is_writable]

    async def _prepare(self, wallet: Wallet, call: Call) -> Order:
        self._size(wallet, call, 0)  # most refusals need no read
        mint, own = Pubkey.from_string(call.launch.mint), Pubkey.from_string(wallet.address)
        venue, terms, in_coin = await asyncio.gather(
            read_venue(self._rpc, mint, own, wallet.slot, self._likely_changed(mint, own)),
            self._sender.terms(),
            self._books.database.read(trades.staked, call.launch.mint),
        )
        lamports = self._size(wallet, call, in_coin)
        if not (venue and venue.ordinary and isinstance(venue.settings, Global)):
            raise Refused(Reason.UNSUPPORTED_COIN)
        self._last = venue.settings, venue.program
        tokens, cap = quote_spend(venue.reserves, venue.fees, lamports).tokens, cap_of(venue.reserves)
        least = _amount(least_tokens(tokens, cap, call.launch.cap, self._books.limits.slippage_bps))
        intent = Intent("buy", own, mint, venue.program, lamports, least)
        budget = Budget.of(terms, build.TRADE_UNITS, wallet.revision)
        instructions = build.buy(intent, venue.settings)
        signed, slot = await self._signer.trade(wallet, intent, instructions, budget, venue.seen)
        now = self._books.clock.now()
        trade = Trade(0, call.desk, now, "buy", "pending", None, str(mint), call.launch.ticker, call.id)
        quoted = Quoted(cap, tokens, call.result.closes_at)
        return Order(trade, signed, slot, lamports, str(venue.program), quoted)

    def _begin(self, connection: Connection, wallet: Wallet, call: Call, order: Order) -> Wallet:
        """Asks the switches and limits again. If another desk has taken some room, it is sized anew."""
        if self._size(wallet, call, trades.staked(connection, call.launch.mint)) < order.amount:
            return wallet
        return trade_writes.begin(connection, wallet, order, f"call {call.id}")

    async def _decline(self, call: Call, why: Reason) -> None:
        now = self._books.clock.now()

        def decline(connection: Connection, wallet: Wallet) -> Wallet:
            trade_writes.decline(connection, call.desk, call.id, call.launch.ticker, why, now)
            return ledger.count_failure(wallet, "buy", None, now) if why in _FAILURES else wallet

        await self._books.change(call.desk, decline)
