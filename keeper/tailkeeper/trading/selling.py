"""Watches every position, armed or not, and sells it when an exit or the model says so."""

import asyncio
from functools import partial

from msgspec.structs import replace
from solders.pubkey import Pubkey
from sqlalchemy import Connection

from tailkeeper.alerts import Alert, alert
from tailkeeper.loops import report
from tailkeeper.market.launch import Launch
from tailkeeper.market.market import Market
from tailkeeper.store import trade_writes
from tailkeeper.trading import build, ledger, sales, wording
from tailkeeper.trading.books import Books
from tailkeeper.trading.build import Budget
from tailkeeper.trading.errands import Errands
from tailkeeper.trading.guard import Intent
from tailkeeper.trading.reasons import Reason, Refused
from tailkeeper.trading.signing import Signer
from tailkeeper.trading.venue import read_venue
from tailkeeper.trading.wallet import Order, Position, Sale, Wallet
from tailkeeper_sdk.errors import BadData
from tailkeeper_sdk.pump.maths import BPS, NoQuote, quote_sell
from tailkeeper_sdk.replies.trading import Trade
from tailkeeper_sdk.rpc import Rpc, RpcError, Sender

CHECK_S = 4
_RETRY_S = 2
_STUCK_RETRY_S = 60
PATIENCE_S = 300


class Selling:
    def __init__(
        self, books: Books, errands: Errands, signer: Signer, market: Market, rpc: Rpc, sender: Sender
    ) -> None:
        self._books = books
        self._errands = errands
        self._signer = signer
        self._market = market
        self._rpc = rpc
        self._sender = sender
        self._held: set[str] = set()
        self._peaks: dict[tuple[str, str], int] = {}  # higher than the stored ones
        self._waiting: dict[tuple[str, str], float] = {}  # since when a sale could not even be tried
        market.on_price.append(lambda launch: self._look(launch.mint, launch))

    async def check(self) -> None:
        mints = set(self._books.holders)
        for mint in mints - self._held:
            self._market.hold(mint)
        for mint in self._held - mints:
            self._market.release(mint)
        self._held = mints
        read = await self._market.read(sorted(mints)) if mints else {}
        for mint in mints:
            self._look(mint, read.get(mint))
        saving = dict(self._peaks)
        await asyncio.gather(*(self._save_peak(*key, peak) for key, peak in saving.items()))
        self._peaks = {key: peak for key, peak in self._peaks.items() if saving.get(key) != peak}

    async def ask(self, desk: str, mint: str, percent: int) -> None:
        """The model's wish is stored, so that it outlasts a failure or a restart."""

        def wish(held: Position) -> Position:
            return sales.want(held, sales.share(held, "model", percent * 100))

        await self._books.change(desk, lambda _, wallet: ledger.with_position(wallet, mint, wish))
        self._look(mint, None)

    async def _save_peak(self, desk: str, mint: str, peak: int) -> None:
        def higher(held: Position) -> Position:
            return replace(held, peak=max(held.peak, peak))

        await self._books.change(desk, lambda _, wallet: ledger.with_position(wallet, mint, higher))

    def _look(self, mint: str, launch: Launch | None) -> None:
        for desk in self._books.holders.get(mint, ()):
            wallet = self._books.wallets[desk]
            position = wallet.positions[mint]
            price = launch.market_cap if launch and launch.slot >= position.slot else None
            peak = max(position.peak, self._peaks.get((desk, mint), 0), price or 0)
            if peak > position.peak:
                self._peaks[desk, mint] = peak
            graduated, now = bool(launch and launch.graduated), self._books.clock.now()
            sale = sales.due(replace(position, peak=peak), self._books.limits.exits, price, graduated, now)
            if not sale:
                self._waiting.pop((desk, mint), None)
            elif not wallet.is_selling(mint):
                self._errands.start("selling", (desk, mint), partial(self._sell, wallet, mint, sale))

    async def _sell(self, wallet: Wallet, mint: str, sale: Sale) -> None:
        """It lingers after a failure, which keeps the next try from starting at once."""
        stuck = sales.is_stuck(wallet.positions[mint], self._books.limits)
        pause = _STUCK_RETRY_S if stuck else _RETRY_S
        try:
            self._signer.require_able(wallet)
        except Refused as refusal:
            alert(Alert.FAILING_EXITS, wallet.desk, f"{mint} cannot be sold: {refusal}")
            return await self._books.clock.sleep(_STUCK_RETRY_S)
        since = self._waiting.pop((wallet.desk, mint), self._books.clock.now())
        try:
            if not await self._order(wallet, mint, sale):
                self._wait(wallet.desk, mint, since, "its pool has not opened")
            elif not stuck:
                return None
        except RpcError as error:
            report(f"selling {mint}", error)
            self._wait(wallet.desk, mint, since, Reason.UNREADABLE.value)
        except (Refused, BadData, NoQuote) as error:
            why = error.why if isinstance(error, Refused) else Reason.UNREADABLE
            await self._books.change(wallet.desk, partial(self._note_failure, mint=mint, sale=sale, why=why))
        return await self._books.clock.sleep(pause)

    def _wait(self, desk: str, mint: str, since: float, cause: str) -> None:
        """No slippage helps here, so it counts as no failure, and has an alert of its own."""
        if (now := self._books.clock.now()) - since >= PATIENCE_S:
            alert(Alert.FAILING_EXITS, desk, f"{mint} has waited over five minutes to be sold: {cause}")
            since = now
        self._waiting[desk, mint] = since

    async def _order(self, wallet: Wallet, mint: str, sale: Sale) -> bool:
        """False while the coin migrates, and if another sale has changed the position meanwhile."""
        position, own = wallet.positions[mint], Pubkey.from_string(wallet.address)
        coin, tokens = Pubkey.from_string(mint), min(sale.tokens, position.tokens)
        venue, terms = await asyncio.gather(
            read_venue(self._rpc, coin, own, wallet.slot), self._sender.terms()
        )
        if venue is None:
            return False
        slippage = sales.slippage_bps(position.failures, self._books.limits)
        least = quote_sell(venue.reserves, venue.fees, tokens).lamports * (BPS - slippage) // BPS
        intent = Intent("sell", own, coin, venue.program, tokens, least)
        budget = Budget.of(terms, build.TRADE_UNITS, wallet.revision)
        signed, slot = await self._signer.trade(wallet, intent, build.sell(intent, venue), budget)
        now = self._books.clock.now()
        trade = Trade(0, wallet.desk, now, "sell", "pending", None, mint, position.ticker, why=sale.why)
        order = Order(trade, signed, slot, tokens, position.program)

        def begin(connection: Connection, stored: Wallet) -> Wallet:
            held = stored.positions.get(mint)
            same = held and held.tokens == position.tokens and not stored.is_selling(mint)
            return trade_writes.begin(connection, stored, order) if same else stored

        return signed.signature in (await self._books.change(wallet.desk, begin)).pending

    def _note_failure(
        self, connection: Connection, wallet: Wallet, mint: str, sale: Sale, why: Reason
    ) -> Wallet:
        now, held = self._books.clock.now(), wallet.positions.get(mint)
        if held and not sales.is_stuck(held, self._books.limits):
            trade_writes.say(
                connection, wallet.desk, "trade", wording.not_traded("sell", held.ticker, why), now
            )
        wallet = ledger.with_position(wallet, mint, lambda position: sales.want(position, sale))
        return ledger.count_failure(wallet, "sell", mint, now)
