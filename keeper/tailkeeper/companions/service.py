"""All of a keeper's companions. Each has a loop of its own, so none can stall another."""

from dataclasses import replace

import msgspec
from solders.pubkey import Pubkey

from tailkeeper.companions import takings
from tailkeeper.companions.context import Context
from tailkeeper.companions.declared import Script
from tailkeeper.companions.history import Candle, History
from tailkeeper.companions.holders import read_holdings
from tailkeeper.companions.memory import Memory, Remembered
from tailkeeper.companions.runner import CHECK_S, Runner
from tailkeeper.loops import Loops, report
from tailkeeper.store import agents, coins, companions
from tailkeeper.store.database import Database
from tailkeeper_sdk.decisions.measures import DAY, HOUR
from tailkeeper_sdk.declarations.catalog import FactName
from tailkeeper_sdk.errors import BadInput, TailkeeperError
from tailkeeper_sdk.replies.coins import Coin
from tailkeeper_sdk.rpc import MethodRefused
from tailkeeper_sdk.rpc.logs import LogStream
from tailkeeper_sdk.rpc.replies import Logs
from tailkeeper_sdk.tail import MAX_LIFE_S


class Companions:
    def __init__(self, context: Context, loops: Loops, ws_url: str) -> None:
        self._context = context
        self._loops = loops
        self._runners: dict[str, Runner] = {}
        self._scripts: dict[str, Script] = {}
        self._unavailable: list[FactName] | None = None
        self._stream = LogStream(ws_url, on_logs=self._on_logs, on_live=self._on_live)

    async def start(self, *, shared: bool = False) -> None:
        """Runs every companion, unless they are `shared` with other keepers: then `serve` runs each."""
        self._loops.forever("companions' trades", self._stream.run)
        if narrator := self._context.narrator:
            self._loops.forever("companions' journals", narrator.run)
        self._loops.every("takings", CHECK_S, lambda: takings.publish(self._context.database))
        self._loops.every("companions", CHECK_S, self._check_progress)
        for coin in [] if shared else await self._context.database.read(coins.every):
            try:
                await self.add(coin)
            except Exception as error:
                report(f"companion {coin.mint}", error)

    async def add(self, coin: Coin) -> None:
        if coin.script is None:
            return
        runner = await self._runner(self._context, coin.mint, coin.script)
        if coin.mint not in self._runners:
            self._runners[coin.mint] = runner
            self._stream.follow(coin.mint)
            self._loops.forever(f"companion {coin.mint}", runner.run)

    async def serve(self, mint: str, database: Database) -> None:
        """Runs one companion until it is cancelled, on the database under its lease."""
        coin = await database.read(coins.get, mint)
        assert coin
        assert coin.script
        runner = await self._runner(replace(self._context, database=database), mint, coin.script)
        self._runners[mint] = runner
        self._stream.follow(mint)
        if self._stream.is_live(mint):
            runner.follower.on_live(True)
        try:
            await self._loops.persist(f"companion {mint}", runner.run)
        finally:
            del self._runners[mint]
            self._stream.drop(mint)

    def model_name(self, declared: agents.Declared) -> str | None:
        """What decides for that script here. None means that it always holds."""
        return self._script(declared).model_name

    async def prices(self, mint: str) -> tuple[list[Candle], int | None]:
        """The last day's candles, and the lamports for a million tokens after the last trade.

        Oldest first: by the minute for the last hour, and by the quarter before that.
        """
        history = await self._history(mint)
        minutes = history.candles.get(HOUR, [])
        quarters = [each for each in history.candles.get(DAY, []) if each.start + 900 <= minutes[0].start]
        return quarters + minutes, history.price

    async def unavailable_facts(self) -> list[FactName]:
        """Those that this RPC refuses to give. An agent that declares one always holds."""
        if self._unavailable is None:
            try:
                await read_holdings(self._context.rpc, self._context.program, without=())
                self._unavailable = []
            except MethodRefused:
                self._unavailable = ["holders"]
        return self._unavailable

    async def _runner(self, context: Context, mint: str, script: str) -> Runner:
        declared = await context.database.read(agents.get, script)
        if declared is None:
            raise BadInput(f"this keeper does not have the declaration of the script {script}")
        key, stored = Pubkey.from_string(mint), await context.database.write(companions.remembered, mint)
        return Runner(context, key, self._script(declared), Memory(context, key, stored))

    async def _history(self, mint: str) -> History:
        if runner := self._runners.get(mint):
            return runner.follower.progress.history
        stored = await self._context.database.read(companions.memory, mint)
        return msgspec.json.decode(stored or "{}", type=Remembered).progress.history

    def _on_logs(self, mint: str, slot: int, logs: Logs) -> None:
        if runner := self._runners.get(mint):
            runner.follower.on_logs(slot, logs)

    def _on_live(self, mint: str, live: bool) -> None:
        if runner := self._runners.get(mint):
            runner.follower.on_live(live)

    def _script(self, declared: agents.Declared) -> Script:
        if declared.script not in self._scripts:
            self._scripts[declared.script] = Script.load(declared, self._context.model)
        return self._scripts[declared.script]

    async def _check_progress(self) -> None:
        since = self._context.clock.now() - MAX_LIFE_S - 2 * CHECK_S
        if stalled := [mint for mint, runner in self._runners.items() if runner.checked_at < since]:
            raise TailkeeperError(f"{len(stalled)} make no progress, such as {stalled[0]}")
