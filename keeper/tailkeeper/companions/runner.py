"""The loop of one companion. After any error it starts again from the store, as it does after a crash."""

import asyncio
import math
from contextlib import suppress

from solders.pubkey import Pubkey

from tailkeeper.companions.context import Context
from tailkeeper.companions.decider import Decider
from tailkeeper.companions.declared import Script
from tailkeeper.companions.execution import Executor
from tailkeeper.companions.follower import Follower
from tailkeeper.companions.log import DecisionLog
from tailkeeper.companions.memory import Memory
from tailkeeper.companions.outbox import Outbox
from tailkeeper.companions.snapshot import Reader, Snapshot
from tailkeeper.companions.squaring import square
from tailkeeper.companions.turns import Turns
from tailkeeper.companions.upkeep import Upkeep
from tailkeeper_sdk.clock import within
from tailkeeper_sdk.companion.addresses import coin_addresses

# How often a quiet companion is read, to notice a new key, a refilled pot or waiting fees.
CHECK_S = 60


class Runner:
    def __init__(self, context: Context, mint: Pubkey, script: Script, memory: Memory) -> None:
        self._context, self._mint, self._script, self._memory = context, mint, script, memory
        self._clock = context.clock
        self._woken = asyncio.Event()
        pot = coin_addresses(context.program, mint).pot
        self.follower = Follower(context.rpc, mint, pot, memory.kept.progress, self._woken.set)
        self.checked_at = self._clock.now()
        self._check_at: int | None = None
        self._reader = Reader(context.rpc, context.program, mint, Pubkey.from_string(script.declared.script))
        self._outbox = outbox = Outbox(context, str(mint), self._reader)
        self._upkeep = Upkeep(context, outbox, memory.kept)
        decider = Decider(context, mint, script, outbox)
        executor = Executor(context, mint, self._reader, outbox, memory.holders_for_step)
        self._turns = script.agent and Turns(context, script.agent, memory, self.follower, decider, executor)

    async def run(self) -> None:
        book = await DecisionLog.open(self._context, str(self._mint))
        # A node that is behind would send the log back in time, which no verifier accepts.
        self._reader.saw(book.last.record.slot if book.last else 0)
        await self._outbox.resume()
        if self._turns:
            await self._turns.recover(book)
        while True:
            await self._round(book)
            await self._wait()

    async def _round(self, book: DecisionLog) -> None:
        await self.follower.catch_up(int(self._clock.now()))
        while True:
            trades, read_at, snapshot = self.follower.trades, self._clock.now(), await self._read()
            if not await square(self._context, self._script, book, self._outbox, snapshot):
                break
        if self._turns and await self._turns.take(book, snapshot, trades, read_at):
            snapshot = await self._reader.current()
        await self._upkeep.settle(snapshot)
        if await self._upkeep.sweep(snapshot):
            snapshot = await self._read()
        await self._memory.save(snapshot, self._script.model_name)
        self.checked_at = self._clock.now()
        # On whole seconds, so that coins share their reads, and at first spread over the minute.
        spread = bytes(self._mint)[0] % CHECK_S if self._check_at is None else 0
        self._check_at = math.ceil(read_at) + CHECK_S - spread

    async def _read(self) -> Snapshot:
        self._reader.saw(self.follower.progress.slot)
        return await self._reader.read()

    async def _wait(self) -> None:
        while (left := self._due_at() - self._clock.now()) > 0:
            with suppress(TimeoutError):
                await within(self._clock, left, self._woken.wait())
            self._woken.clear()
            if not self.follower.caught_up:
                await self.follower.catch_up(int(self._clock.now()))

    def _due_at(self) -> float:
        return min(self._check_at or 0, self._turns.due_at if self._turns else math.inf)
