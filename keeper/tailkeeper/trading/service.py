"""Every agent wallet of one keeper."""

import asyncio
from functools import partial
from pathlib import Path

from solders.keypair import Keypair

from tailkeeper.desks.turn import Holding
from tailkeeper.keystore import Keystore, KeystoreError
from tailkeeper.loops import Loops, report
from tailkeeper.market.market import Market
from tailkeeper.store import desk_reads, trade_writes, trades
from tailkeeper.store.database import Database
from tailkeeper.trading import creator_fees, deposits, holdings, inflows, selling, views
from tailkeeper.trading.books import Books
from tailkeeper.trading.buying import Buying
from tailkeeper.trading.courier import Courier
from tailkeeper.trading.errands import Errands
from tailkeeper.trading.paying import Paying
from tailkeeper.trading.reasons import Reason, Refused, refuse
from tailkeeper.trading.settings import TradingSettings
from tailkeeper.trading.signing import Signer
from tailkeeper.trading.switches import Switches
from tailkeeper.trading.wallet import Wallet
from tailkeeper_sdk.clock import Clock
from tailkeeper_sdk.pump.maths import BPS
from tailkeeper_sdk.replies.coins import Mode
from tailkeeper_sdk.replies.desks import Call
from tailkeeper_sdk.replies.trading import Trade, WalletView, Withdrawal
from tailkeeper_sdk.rpc import Rpc, Sender
from tailkeeper_sdk.rpc.client import MAINNET_GENESIS

_SHOWN_TRADES = 10


class Trading:
    """The desks' `Trader`. `payer` pays for collecting creator fees, and for nothing else."""

    def __init__(
        self,
        database: Database,
        rpc: Rpc,
        sender: Sender,
        market: Market,
        clock: Clock,
        settings: TradingSettings,
        keystore: Keystore,
        *,
        data: Path,
        payer: Keypair,
    ) -> None:
        self._rpc = rpc
        self._sender = sender
        self._market = market
        self._keystore = keystore
        self._books = books = Books(database, clock, settings.limits)
        self._errands = errands = Errands()
        # It counts as mainnet until the genesis hash has shown otherwise.
        live, allowed = settings.trading == "live", settings.allow_mainnet_signing
        switches = Switches(live, settings.onchain_signing, True, allowed, keystore.has_key, data)
        self._signer = signer = Signer(keystore, rpc, switches)
        self._buying = Buying(books, signer, rpc, sender)
        self._selling = selling.Selling(books, errands, signer, market, rpc, sender)
        self._paying = Paying(books, signer, sender)
        self._inflows = inflows.Inflows(books, errands, rpc)
        self._holdings = holdings.Holdings(books, signer, rpc, sender)
        self._collect = partial(creator_fees.collect, books, errands, rpc, sender, payer)
        self._opening = asyncio.Lock()
        books.on_change.append(Courier(books, errands, rpc, sender).reconcile)

    async def start(self, loops: Loops) -> None:
        """Settles what the last run left in flight, and answers the calls that it left unanswered."""
        loops.forever("wallets' errands", self._errands.keep)
        mainnet = await self._rpc.genesis_hash() == MAINNET_GENESIS
        self._signer.switches = self._signer.switches._replace(mainnet=mainnet)
        await self._books.load()
        for wallet in list(self._books.wallets.values()):
            await self._catch_up(wallet)
        loops.every("exits", selling.CHECK_S, self._selling.check)
        unsigned = self._signer.switches.against_signing()
        loops.every("deposits", inflows.IDLE_CHECK_S if unsigned else inflows.CHECK_S, self._check_balances)
        loops.every("token earnings", holdings.CHECK_S, self._holdings.check)
        if not self._signer.switches.against_signing():
            loops.every("wallets' creator fees", creator_fees.CHECK_S, self._collect)

    def holdings(self, desk: str) -> list[Holding]:
        """For the model, which is shown no position whose price is unknown."""
        wallet, now = self._books.wallets.get(desk), self._books.clock.now()
        return [
            Holding(mint, held.ticker, round(change * BPS), now - held.opened_at)
            for mint, held in (wallet.positions.items() if wallet else ())
            if (change := views.change_of(mint, held, self._market, now)) is not None
        ]

    def called(self, call: Call) -> None:
        if (wallet := self._books.wallets.get(call.desk)) and wallet.armed_at is not None:
            self._errands.start("buying call", call.id, partial(self._buying.buy, call))

    def sell(self, desk: str, mint: str, percent: int) -> None:
        self._errands.start("asking to sell", (desk, mint), partial(self._selling.ask, desk, mint, percent))

    async def set_mode(self, desk: str, mode: Mode) -> None:
        """The caller has checked that the coin's dev asks for it, as for a withdrawal."""
        wallet = await self._require(desk)
        if mode == "live":
            refuse(self._signer.switches.against_arming())
            self._signer.require_able(wallet)
        await self._books.change(desk, partial(trade_writes.set_mode, mode=mode, now=self._books.clock.now()))

    async def deposit_to_sign(self, desk: str, lamports: int) -> bytes:
        """Refused while the wallet could not sign, and so could not give it back."""
        wallet = await self._require(desk)
        self._signer.require_able(wallet)
        return await deposits.unsigned(self._sender, wallet, lamports)

    async def deposit(self, desk: str, transaction: bytes) -> str:
        signature = await deposits.land(self._sender, await self._require(desk), transaction)
        self._inflows.look_into(desk)
        return signature

    async def withdraw(self, desk: str, request: Withdrawal) -> Trade:
        await self._require(desk)
        return await self._paying.withdraw(desk, request)

    async def panel(self, desk: str) -> WalletView | None:
        if await self._find(desk) is None:
            return None
        books, gap = self._books, self._inflows.unexplained.get(desk)
        standing = await books.database.read(desk_reads.standing, desk)
        wallet = books.wallets[desk]
        latest = await books.database.read(trades.latest, desk, limit=_SHOWN_TRADES)
        return views.wallet_view(
            wallet,
            books.limits,
            self._signer.switches,
            self._market,
            books.clock.now(),
            unexplained=gap.amount if gap else 0,
            record=standing.rate if standing else None,
            trades=latest.items,
        )

    async def _catch_up(self, wallet: Wallet) -> None:
        if wallet.armed_at is not None:
            for call in reversed(
                (await self._books.database.read(desk_reads.latest_calls, wallet.desk)).items
            ):
                if call.launch.at >= wallet.armed_at and not (call.trade_id or call.unbought):
                    self.called(call)

    async def _check_balances(self) -> None:
        await self._open_wallets()
        await self._inflows.check()

    async def _open_wallets(self, only: str | None = None) -> None:
        async with self._opening:
            for mint, dev in await self._books.database.read(trades.coins_without_wallets):
                if only in (None, mint):
                    try:
                        address = await asyncio.to_thread(self._keystore.address, mint)
                        await self._books.add(Wallet(mint, address, dev))
                    except KeystoreError as error:
                        report("opening a wallet", error)

    async def _find(self, desk: str) -> Wallet | None:
        if desk not in self._books.wallets:
            await self._open_wallets(desk)
        return self._books.wallets.get(desk)

    async def _require(self, desk: str) -> Wallet:
        if (wallet := await self._find(desk)) is None:
            raise Refused(Reason.NO_DESK)
        return wallet
