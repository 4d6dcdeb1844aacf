"""Armed desks on the local chain, with the test in the place of the desks and of the market's traders."""

import asyncio
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass
from math import isqrt
from uuid import uuid4

import httpx
from solders.compute_budget import set_compute_unit_limit
from solders.keypair import Keypair
from solders.pubkey import Pubkey

from tailkeeper.desks import follow
from tailkeeper.keystore import Keystore, KeystoreSettings
from tailkeeper.loops import Loops
from tailkeeper.market.curves import RpcCurves
from tailkeeper.market.market import Market
from tailkeeper.store import coins, desk_reads, desk_writes, trades
from tailkeeper.store.database import Database
from tailkeeper.store.desk_writes import Caller, Opening
from tailkeeper.trading import build
from tailkeeper.trading.payout import Asset, Payout
from tailkeeper.trading.service import Trading
from tailkeeper.trading.settings import TradingSettings
from tailkeeper_sdk.localnet.genesis import POOL_SETTINGS
from tailkeeper_sdk.pump import curve, swap
from tailkeeper_sdk.replies.coins import Coin
from tailkeeper_sdk.replies.market import Sighting
from tailkeeper_sdk.replies.trading import Withdrawal
from tailkeeper_sdk.rpc import HttpTransport, Rpc, Sender
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM, TOKEN_PROGRAM, WSOL, TokenAccount, ata, wrap
from tests.localnet.client import SOL, Client, pay, request
from tests.wire import eventually, node

HOUR = 3_600
LIVE = {"trading": "live", "onchain_signing": True}


class HastyClock:
    """Its loops come round 50 times as often, while its time moves as the wall's does unless it is put on."""

    def __init__(self):
        self.ahead = 0

    def now(self):
        return time.time() + self.ahead

    async def sleep(self, seconds):
        await asyncio.sleep(seconds / 50)


class Whale(Client):
    """Launches coins and moves their prices."""

    def __init__(self, chain):
        super().__init__(chain)
        self.key = self.wallet(100_000 * SOL)

    def coin(self):
        return str(self.launch(self.key, 400_000_000 * 10**6))

    def move(self, mint, factor):
        mint = Pubkey.from_string(mint)
        tokens = self.curve(mint).virtual_tokens
        change = tokens - isqrt(int(tokens * tokens / factor))
        who = (self.settings(), mint, self.key.pubkey(), TOKEN_2022_PROGRAM)
        selling = [curve.sell(*who, tokens=abs(change), min_lamports=0)]
        self.send(self.buying(self.key, mint, change) if change > 0 else selling, self.key)

    def buy_out(self, mint):
        mint = Pubkey.from_string(mint)
        self.send(self.buying(self.key, mint, self.curve(mint).real_tokens), self.key)

    def migrate(self, mint):
        moving = curve.migrate(
            self.settings(), Pubkey.from_string(mint), self.key.pubkey(), TOKEN_2022_PROGRAM
        )
        self.send([set_compute_unit_limit(curve.MIGRATE_COMPUTE_UNITS), moving], self.key)

    def sell_in_pool(self, mint, tokens):
        who = (Pubkey.from_string(mint), self.key.pubkey(), TOKEN_2022_PROGRAM)
        selling = swap.sell(POOL_SETTINGS, *who, tokens=tokens, min_lamports=0)
        self.send([*wrap(self.key.pubkey(), 0), selling], self.key)

    def give(self, owner, mint, tokens):
        asset = Asset(Pubkey.from_string(mint), TOKEN_2022_PROGRAM, 6)
        self.send(build.pay(Payout(self.key.pubkey(), Pubkey.from_string(owner), tokens, asset)), self.key)

    def give_wrapped(self, owner, lamports):
        gift = Payout(self.key.pubkey(), Pubkey.from_string(owner), lamports, Asset(WSOL, TOKEN_PROGRAM, 9))
        self.send([*wrap(self.key.pubkey(), lamports), *build.pay(gift)], self.key)

    def tokens(self, owner, mint):
        """None where there is no account."""
        data = self.data(ata(Pubkey.from_string(str(owner)), Pubkey.from_string(mint), TOKEN_2022_PROGRAM))
        return TokenAccount.from_bytes(data).amount if data else None


@dataclass
class Desk:
    mint: str
    address: str
    dev: Keypair | None = None


class Rig:
    def __init__(self, whale, database, clock, settings, trading):
        self.whale, self.database, self.clock = whale, database, clock
        self.settings, self.trading = settings, trading

    async def desk(self, deposit=SOL, *, armed=True, mint=None):
        dev, mint, now = self.whale.wallet(), mint or str(Keypair().pubkey()), self.clock.now()
        await self.database.write(coins.add, Coin(mint, "Ours", "OURS", str(dev.pubkey()), now))
        await self.database.write(desk_writes.open_desks, [mint], now)
        desk = Desk(mint, (await self.trading.panel(mint)).address, dev)
        if deposit:
            await self.send(desk, dev, deposit)
        if armed:
            await self.trading.set_mode(mint, "live")
        return desk

    async def send(self, desk, sender, lamports):
        self.whale.send([pay(sender, Pubkey.from_string(desk.address), lamports)], sender)
        return await self.balanced(desk)

    async def record_call(self, desk, mint, ticker="CALLED"):
        """Stores a call as a desk does, without telling the trader."""
        now, reserves = self.clock.now(), self.whale.curve(Pubkey.from_string(mint)).reserves
        track = follow.start(self.settings.follow_rules, reserves, now)
        sighting = Sighting(mint, ticker, now, 70, 70, (), (), track.cap, 0.5, False)
        opening = Opening(sighting, "screen", track, [Caller(desk.mint, "it looks good")])
        [(_, [call])] = await self.database.write(desk_writes.place, [], [opening])
        return call

    async def call(self, desk, mint):
        """The call, once it has been bought or marked."""
        call = await self.record_call(desk, mint)
        self.trading.called(call)
        return await self.answered(call)

    async def answered(self, call):
        def answer(connection):
            found = next(
                each for each in desk_reads.latest_calls(connection, call.desk).items if each.id == call.id
            )
            return (
                (found.trade_id or found.unbought) and not trades.wallet(connection, call.desk).busy and found
            )

        return await eventually(lambda: self.database.read(answer))

    async def withdraw(self, desk, amount=None, mint=None, key=None):
        trade = await self.trading.withdraw(desk.mint, Withdrawal(key or uuid4().hex, amount, mint))
        return await self.trade(desk, id=trade.id)

    async def view(self, desk):
        return await self.trading.panel(desk.mint)

    async def until(self, desk, condition):
        async def holds():
            return condition(view := await self.view(desk)) and view

        return await eventually(holds)

    async def ledger(self, desk):
        return (await self.database.read(trades.latest, desk.mint, limit=1_000)).items[::-1]

    async def trade(self, desk, **fields):
        """The first such line of the ledger to be settled."""

        async def settled():
            found = (t for t in await self.ledger(desk) if all(getattr(t, k) == v for k, v in fields.items()))
            return next((trade for trade in found if trade.status != "pending"), None)

        return await eventually(settled)

    async def log(self, desk, kind):
        lines = (await self.database.read(desk_reads.log, desk.mint, limit=200)).items
        return [line.text for line in reversed(lines) if line.kind == kind]

    async def balanced(self, desk):
        """Waits until the books, the sum of the ledger and the chain agree to the lamport."""

        async def agree():
            view, lines = await self.view(desk), await self.ledger(desk)
            if any(line.status == "pending" for line in lines):
                return None
            return (
                view.balance == sum(line.lamports for line in lines) == self.whale.balance(desk.address)
                and view
            )

        return await eventually(agree)


@asynccontextmanager
async def running(whale, data, *, transport=None, clock=None, key="", **settings):
    clock, settings = clock or HastyClock(), TradingSettings.load(**LIVE | settings)
    keystore = Keystore.open(data, KeystoreSettings.load(keystore_key=key), mainnet=False)
    with Database.open(data / "keeper.db") as database:
        async with Rpc(transport or HttpTransport(whale.url), attempts=2) as rpc, Loops(clock) as loops:
            sender, market = Sender(rpc, poll_s=0.02), Market(RpcCurves(rpc, clock))
            trading = Trading(
                database, rpc, sender, market, clock, settings, keystore, data=data, payer=whale.key
            )
            await trading.start(loops)
            rig = Rig(whale, database, clock, settings, trading)
            rig.market, rig.keystore = market, keystore
            yield rig


@asynccontextmanager
async def behind(whale, data, meddle, **settings):
    """`meddle(method, params, forward)` answers in the node's place, or returns None."""
    async with httpx.AsyncClient() as http:

        async def answer(method, params):
            async def forward():
                return (await http.post(whale.url, json=request(method, *params))).json()

            return await meddle(method, params, forward) or await forward()

        async with node(answer) as url:
            transport = HttpTransport(url, deadline_s=settings.pop("deadline_s", 30))
            async with running(whale, data, transport=transport, **settings) as rig:
                yield rig
