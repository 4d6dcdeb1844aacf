"""All of a keeper's companions. Each has a loop of its own, so none can stall another."""

from solders.pubkey import Pubkey

from tailkeeper.companions import takings
from tailkeeper.companions.context import Context
from tailkeeper.companions.declared import Script
from tailkeeper.companions.history import Candle
from tailkeeper.companions.holders import read_holdings
from tailkeeper.companions.memory import Memory
from tailkeeper.companions.runner import CHECK_S, Runner
from tailkeeper.loops import Loops, report
from tailkeeper.store import agents, coins, companions
from tailkeeper_sdk.decisions.measures import DAY, HOUR
from tailkeeper_sdk.declarations.catalog import FactName
from tailkeeper_sdk.errors import BadInput, TailkeeperError
from tailkeeper_sdk.replies.coins import Coin
from tailkeeper_sdk.rpc import MethodRefused
from tailkeeper_sdk.rpc.logs import LogStream
from tailkeeper_sdk.tail import MAX_LIFE_S


class Companions:
    def __init__(self, context: Context, loops: Loops, ws_url: str) -> None:
        self._context = context
        self._loops = loops
        self._runners: dict[str, Runner] = {}
        self._scripts: dict[str, Script] = {}
        self._unavailable: list[FactName] | None = None
        self._stream = LogStream(
            ws_url,
            on_logs=lambda mint, slot, logs: self._runners[mint].follower.on_logs(slot, logs),
            on_live=lambda mint, live: self._runners[mint].follower.on_live(live),
        )

    async def start(self) -> None:
        self._loops.forever("companions' trades", self._stream.run)
        if narrator := self._context.narrator:
            self._loops.forever("companions' journals", narrator.run)
        self._loops.every("takings", CHECK_S, lambda: takings.publish(self._context.database))
        self._loops.every("companions", CHECK_S, self._check_progress)
        for coin in await self._context.database.read(coins.every):
            try:
                await self.add(coin)
            except Exception as error:
                report(f"companion {coin.mint}", error)

    async def add(self, coin: Coin) -> None:
        if coin.script is None:
            return
        context, mint = self._context, Pubkey.from_string(coin.mint)
        declared = await context.database.read(agents.get, coin.script)
        if declared is None:
            raise BadInput(f"this keeper does not have the declaration of the script {coin.script}")
        memory = Memory(context, mint, await context.database.write(companions.remembered, coin.mint))
        if coin.mint not in self._runners:
            runner = self._runners[coin.mint] = Runner(context, mint, self._script(declared), memory)
            self._stream.follow(coin.mint)
            self._loops.forever(f"companion {coin.mint}", runner.run)

    def model_name(self, declared: agents.Declared) -> str | None:
        """What decides for that script here. None means that it always holds."""
        return self._script(declared).model_name

    def price(self, mint: str) -> int | None:
        """Lamports for a million tokens, after the last trade."""
        return runner.follower.progress.history.price if (runner := self._runners.get(mint)) else None

    def candles(self, mint: str) -> list[Candle]:
        """The last day, oldest first: by the minute for the last hour, and by the quarter before that."""
        kept = runner.follower.progress.history.candles if (runner := self._runners.get(mint)) else {}
        minutes = kept.get(HOUR, [])
        return [candle for candle in kept.get(DAY, []) if candle.start + 900 <= minutes[0].start] + minutes

    async def unavailable_facts(self) -> list[FactName]:
        """Those that this RPC refuses to give. An agent that declares one always holds."""
        if self._unavailable is None:
            try:
                await read_holdings(self._context.rpc, self._context.program, without=())
                self._unavailable = []
            except MethodRefused:
                self._unavailable = ["holders"]
        return self._unavailable

    def _script(self, declared: agents.Declared) -> Script:
        if declared.script not in self._scripts:
            self._scripts[declared.script] = Script.load(declared, self._context.model)
        return self._scripts[declared.script]

    async def _check_progress(self) -> None:
        since = self._context.clock.now() - MAX_LIFE_S - 2 * CHECK_S
        if stalled := [mint for mint, runner in self._runners.items() if runner.checked_at < since]:
            raise TailkeeperError(f"{len(stalled)} make no progress, such as {stalled[0]}")
