"""Decisions over 1,000 coins: the facts, a signed record on disk, `decide` sent and confirmed.

The local chain is the bottleneck, so each side's figure is by its own processor time. Neither steps.
"""

import asyncio
import time
from contextlib import AsyncExitStack

import uvloop
from solders.pubkey import Pubkey

from benchmarks.fleet import AGENT, FEE_PAYER, serving, starter
from benchmarks.rows import Figure, Row
from benchmarks.stock import ask_peer
from tailkeeper.companions.context import Context
from tailkeeper.companions.decider import Decider
from tailkeeper.companions.declared import Script
from tailkeeper.companions.log import DecisionLog
from tailkeeper.companions.memory import Memory
from tailkeeper.companions.outbox import Outbox
from tailkeeper.companions.settings import CompanionSettings
from tailkeeper.companions.snapshot import Reader
from tailkeeper.companions.squaring import square
from tailkeeper.operations.folder import Folder
from tailkeeper.store import companions
from tailkeeper.store.database import Database
from tailkeeper_sdk.bundled import COMPANION, STARTER
from tailkeeper_sdk.clock import WallClock
from tailkeeper_sdk.rpc import Rpc, Sender

COINS = 1_000


class Deciding:
    """One coin's parts, put together as its runner has them."""

    def __init__(
        self, context: Context, script: Script, mint: str, book: DecisionLog, remembered: str
    ) -> None:
        key = Pubkey.from_string(mint)
        self._context, self._script, self._book = context, script, book
        self._reader = Reader(context.rpc, context.program, key, STARTER.id)
        self._memory = Memory(context, key, remembered)
        self._outbox = Outbox(context, mint, self._reader)
        self._decider = Decider(context, key, script, self._outbox)

    async def start(self) -> None:
        await square(self._context, self._script, self._book, self._outbox, await self._reader.read())

    async def decide(self) -> None:
        read_at, snapshot = self._context.clock.now(), await self._reader.read()
        await square(self._context, self._script, self._book, self._outbox, snapshot)
        await self._decider.decide(self._book, snapshot, self._memory.situation(snapshot, None), read_at)

    async def landed(self) -> int:
        return (await self._reader.read()).tail.seq


async def started(context: Context, script: Script, mint: str) -> Deciding:
    remembered = await context.database.write(companions.remembered, mint)
    coin = Deciding(context, script, mint, await DecisionLog.open(context, mint), remembered)
    await coin.start()
    return coin


async def measure(rounds: int, peers_coins: int) -> Row:
    async with AsyncExitStack() as stack:
        fleet = await stack.enter_async_context(serving(starter(always="burn"), COINS, fresh=False))
        rpc = await stack.enter_async_context(Rpc.at(fleet.url))
        context = Context(
            stack.enter_context(Database.open(Folder(fleet.data).database)), WallClock(), rpc, Sender(rpc),
            CompanionSettings.load(), await rpc.genesis_hash(), COMPANION.id, AGENT, FEE_PAYER,
        )  # fmt: skip
        script = Script.load(fleet.declared, None)
        coins = await asyncio.gather(*(started(context, script, mint) for mint in fleet.mints))
        began = time.process_time()
        for _ in range(rounds):
            await asyncio.gather(*(coin.decide() for coin in coins))
        seconds = time.process_time() - began
        assert set(await asyncio.gather(*(coin.landed() for coin in coins))) == {rounds}
        peer = await asyncio.to_thread(
            ask_peer,
            "decisions",
            url=fleet.url,
            idls=[str(program.legacy_idl_path) for program in (COMPANION, STARTER)],
            keys=[AGENT.to_json(), FEE_PAYER.to_json()],
            mints=fleet.mints[:peers_coins],
        )
        assert set(await asyncio.gather(*(coin.landed() for coin in coins[:peers_coins]))) == {rounds + 1}
    return Row("decisions", rounds * COINS / seconds, peer["rate"], 5, "decisions a CPU second")


def rows(quick: bool) -> list[Row | Figure]:
    return [uvloop.run(measure(1, 150) if quick else measure(3, COINS))]
