"""Keeps a coin's history whole: from live logs while they come, and from the ledger where they did not."""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import aclosing, suppress

from msgspec import Struct, field
from solders.pubkey import Pubkey

from tailkeeper.companions.history import History
from tailkeeper_sdk.decisions.measures import price_of
from tailkeeper_sdk.pump.addresses import pool_address
from tailkeeper_sdk.pump.events import (
    LOG_TRUNCATED,
    Created,
    CurveTrade,
    Event,
    PoolTrade,
    events_from_logs,
    events_from_transaction,
)
from tailkeeper_sdk.rpc import NodeBehind, NoHistory, Rpc, SignatureInfo
from tailkeeper_sdk.rpc.replies import Logs

# Past this many missed transactions the rest are a gap, so that a long outage cannot use up the RPC.
REPAIR_LIMIT = 300
# A node serves a transaction a little after it lists it. One that it lacks for longer is a gap.
_INDEXING_S = 60


class _NotServed(NodeBehind):
    pass


class Progress(Struct):
    """What is stored, so that a restart carries on from here."""

    history: History = field(default_factory=History)
    slot: int = 0
    seen: set[str] = set()
    """The transactions of `slot` that are counted. Logs and the ledger may order a slot differently."""
    earlier: str | None = None
    """A transaction from before `slot`, where a repair can stop."""
    traded_at: int | None = None
    """When somebody other than the pot last traded."""


class Follower:
    """Follows the mint's address, which every trade names, so that graduation leaves no seam."""

    def __init__(
        self, rpc: Rpc, mint: Pubkey, pot: Pubkey, progress: Progress, wake: Callable[[], None]
    ) -> None:
        self.progress = progress
        self.trades = 0
        """Counts other people's trades, to tell whether there is a new one."""
        self._rpc = rpc
        self._mint, self._pool, self._pot = str(mint), str(pool_address(mint)), str(pot)
        self._wake = wake
        self._live = False
        self._behind = True
        self._heard_from: int | None = None
        """The slot of this subscription's first logs."""
        self._held_back: deque[tuple[int, Logs]] = deque(maxlen=REPAIR_LIMIT)
        self._repairing = False

    @property
    def caught_up(self) -> bool:
        return not (self._behind or self._repairing or self._held_back)

    def on_live(self, live: bool) -> None:
        self._live, self._behind, self._heard_from = live, True, None
        self._wake()

    def on_logs(self, slot: int, logs: Logs) -> None:
        if self._heard_from is None:
            # Only now is it known how far the ledger must reach to meet the logs. It may have been behind.
            self._heard_from, self._behind = slot, True
        if self.caught_up and LOG_TRUNCATED not in logs.logs:
            self._count(slot, logs.signature, events_from_logs(logs.logs))
            return
        self._behind |= len(self._held_back) == REPAIR_LIMIT
        self._held_back.append((slot, logs))
        self._wake()

    async def catch_up(self, now: int) -> None:
        self._repairing = True
        try:
            if self._behind:
                self._behind = not self._live
                await self._repair(now)
            while self._held_back and not self._behind:
                slot, logs = self._held_back.popleft()
                cut = LOG_TRUNCATED in logs.logs and self._is_new(slot, logs.signature)
                events = await self._events(logs.signature) if cut else events_from_logs(logs.logs)
                self._count(slot, logs.signature, events)
        except BaseException:
            self._behind = True
            raise
        finally:
            self._repairing = False

    async def _repair(self, now: int) -> None:
        missed, whole = await self._missed()
        if not whole:
            self.progress.history.gap_until = (missed[-1].block_time if missed else None) or now
        heard = {logs.signature: logs.logs for _, logs in self._held_back if LOG_TRUNCATED not in logs.logs}
        for row in reversed(missed):
            events, logs = [], heard.get(row.signature)
            try:
                events = events_from_logs(logs) if logs else await self._events(row.signature)
            except _NotServed:
                if row.block_time and now - row.block_time < _INDEXING_S:
                    raise
                self.progress.history.gap_until = row.block_time or now
            self._count(row.slot, row.signature, events)

    async def _missed(self) -> tuple[list[SignatureInfo], bool]:
        """Newest first, and whether they reach back to what is counted."""
        progress, missed, whole = self.progress, list[SignatureInfo](), False
        try:
            min_slot = max(progress.slot, self._heard_from or 0)
            rows = self._rpc.signatures(self._mint, until=progress.earlier, min_slot=min_slot)
            async with aclosing(rows):
                async for row in rows:
                    whole = row.slot <= progress.slot
                    if row.slot < progress.slot or len(missed) == REPAIR_LIMIT:
                        break
                    if row.err is None and row.signature not in progress.seen:
                        missed.append(row)
        except NoHistory:
            return missed, False
        return missed, whole

    async def _events(self, signature: str) -> list[Event]:
        with suppress(NoHistory):
            if transaction := await self._rpc.transaction(signature):
                return events_from_transaction(transaction)
        raise _NotServed("the RPC does not have a transaction that it announced")

    def _is_new(self, slot: int, signature: str) -> bool:
        return slot >= self.progress.slot and signature not in self.progress.seen

    def _count(self, slot: int, signature: str, events: Sequence[Event]) -> None:
        progress = self.progress
        if not self._is_new(slot, signature):
            return
        if slot > progress.slot:
            progress.slot, progress.earlier, progress.seen = slot, min(progress.seen, default=None), set()
        progress.seen.add(signature)
        for event in events:
            match event:
                case Created(mint=self._mint):
                    # Nothing can be missing before the launch.
                    progress.history = History(price_of(event.virtual_sol, event.virtual_tokens))
                case CurveTrade(mint=self._mint) | PoolTrade(pool=self._pool):
                    price = price_of(event.virtual_sol, event.virtual_tokens)
                    progress.history.add(event.timestamp, price, event.sol, is_buy=event.is_buy)
                    if event.user != self._pot:
                        progress.traded_at = event.timestamp
                        self.trades += 1
                        self._wake()
