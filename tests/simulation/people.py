"""Everybody but the keeper: a whale who makes the market, and the coin's dev."""

import asyncio
import itertools
import random
from collections import deque
from math import isqrt

from solders.message import MessageV1, TransactionConfig
from solders.pubkey import Pubkey
from solders.transaction import VersionedTransaction
from sqlalchemy.exc import OperationalError

from tailkeeper_sdk.errors import TailkeeperError
from tailkeeper_sdk.localnet.genesis import POOL_SETTINGS, local_key
from tailkeeper_sdk.pump import curve, swap
from tailkeeper_sdk.pump.accounts import Curve
from tailkeeper_sdk.pump.addresses import curve_address
from tailkeeper_sdk.replies.trading import Withdrawal
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL as SOL
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM, create_ata, wrap
from tests.simulation.gateway import METADATA
from tests.simulation.sockets import USDC
from tests.simulation.world import COIN, DEV, MINT, WALLET, WHALE, payment

_QUOTE_AT = 83
_TICKERS = ("PASS", "CALLC1", "SELLP1", "FROG", "MOON", "TAIL")


class Whale:
    def __init__(self, seed, world, weather, sockets):
        self._random = random.Random(f"whale {seed}")
        self._world, self._weather, self._sockets = world, weather, sockets
        self._launched = deque(maxlen=16)
        self.never_to_call = [USDC, COIN]
        self.fair_launches = deque(maxlen=16)
        self.trade_own_coin(2.0)

    async def trade(self, every_s):
        while True:
            await asyncio.sleep(self._random.expovariate(1 / every_s))
            self.trade_own_coin(self._random.uniform(0.85, 1.2))

    def trade_own_coin(self, factor):
        mint, who = MINT.pubkey(), WHALE.pubkey()
        if self._curve(mint).complete:
            spend = swap.spend(POOL_SETTINGS, mint, who, TOKEN_2022_PROGRAM, lamports=SOL, min_tokens=1)
            self._send([*wrap(who, SOL), spend])
        else:
            self._move(mint, factor)

    async def launch(self, every_s):
        async with asyncio.TaskGroup() as lives:
            await asyncio.sleep(5)
            for number in itertools.count():
                lives.create_task(self._life(local_key(f"launch {number}")))
                await asyncio.sleep(self._random.uniform(0.5, 1.5) * every_s)

    async def _life(self, key):
        mint, who, ticker = key.pubkey(), WHALE.pubkey(), self._random.choice(_TICKERS)
        if self._weather.strikes("early frames"):
            self._sockets.announce(mint, ticker)
            await asyncio.sleep(100)
        assert self._world.send([curve.create(mint, who, who, ticker, ticker, METADATA)], WHALE, key)
        self._launched.append(mint)
        if self._weather.fair:
            self.fair_launches.append(str(mint))
        self._move(mint, 2.5)
        if self._weather.strikes("longer curves"):
            self._world.rewrite(curve_address(mint), lambda data: data + bytes(40))
        if self._weather.strikes("other quotes"):
            quote = bytes(Pubkey.from_string(USDC))
            self._world.rewrite(
                curve_address(mint), lambda data: data[:_QUOTE_AT] + quote + data[_QUOTE_AT + 32 :]
            )
            self.never_to_call.append(str(self._launched.pop()))
            return
        for _ in range(2):
            await asyncio.sleep(self._random.uniform(60, 200))
            self._move(mint, self._random.choice([0.6, 0.9, 1.3, 1.7]))
        if self._random.random() < 0.15:
            await self.graduate(mint)

    async def graduate(self, mint):
        if not (state := self._curve(mint)).complete:
            self._buy(mint, state.real_tokens)
            await asyncio.sleep(self._random.uniform(1, 40))
            self._world.send([curve.migrate(*self._trading(mint))], WHALE)

    def move_launches(self, factor):
        for mint in self._launched:
            self._move(mint, factor)

    def front_run(self, accounts, side):
        for mint in self._launched:
            if mint in accounts:
                self._move(mint, 1.3 if side == "buy" else 0.75)

    def _curve(self, mint):
        return Curve.from_bytes(self._world.account(curve_address(mint)).data)

    def _trading(self, mint):
        return self._world.curve_settings, mint, WHALE.pubkey(), TOKEN_2022_PROGRAM

    def _move(self, mint, factor):
        if (state := self._curve(mint)).complete:
            return
        change = state.virtual_tokens - isqrt(int(state.virtual_tokens**2 / factor))
        if change > 0:
            self._buy(mint, min(change, state.real_tokens // 2))
        else:
            self._send([curve.sell(*self._trading(mint), tokens=-change, min_lamports=0)])

    def _buy(self, mint, tokens):
        who = WHALE.pubkey()
        buy = curve.buy(*self._trading(mint), tokens=tokens, max_lamports=500 * SOL)
        self._send([create_ata(who, who, mint, TOKEN_2022_PROGRAM), buy])

    def _send(self, instructions):
        world = self._world
        if not self._weather.strikes("version 1"):
            world.send(instructions, WHALE)
            return
        config = TransactionConfig(compute_unit_limit=10**6, loaded_accounts_data_size_limit=2**26)
        message = MessageV1.try_compile(WHALE.pubkey(), instructions, world.blockhash(world.tip), config)
        world.execute(VersionedTransaction(message, [WHALE]))
        world.seal()


class Dev:
    """Asks whichever keeper is up, and asks again until one answers, as a browser would."""

    def __init__(self, seed, world, keepers):
        self._withdrawals = 0
        self._random = random.Random(f"dev {seed}")
        self._world, self._keepers = world, keepers

    async def live(self, every_s):
        self._world.send([payment(DEV, WALLET, SOL)], DEV)
        await self._ask(lambda keeper: keeper.trading.set_mode(COIN, "live"))
        while True:
            await asyncio.sleep(self._random.uniform(0.2, 1.8) * every_s)
            giver = self._random.choice([DEV, WHALE, None, None])
            if giver:
                self._world.send([payment(giver, WALLET, SOL // 10)], giver)
            else:
                await self.withdraw()

    async def withdraw(self):
        self._withdrawals += 1
        # The amount tells on chain which request a payment answers.
        request = Withdrawal(f"request-{self._withdrawals}", SOL // 100 + self._withdrawals)
        for _ in range(self._random.choice([1, 2])):
            await self._ask(lambda keeper: keeper.trading.withdraw(COIN, request))

    async def _ask(self, request):
        while True:
            if serving := [each for each in self._keepers if each.keeper]:
                host = self._random.choice(serving)
                await asyncio.wait([asked := host.process.start(_answer(request, host.keeper))])
                if not asked.cancelled() and asked.result():
                    return
            await asyncio.sleep(5)


async def _answer(request, keeper):
    try:
        await request(keeper)
    except (TailkeeperError, OperationalError):
        return False
    return True
