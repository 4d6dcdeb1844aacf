"""Every wallet as it was last stored, and the one way to change it."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import TypeVar

from tailkeeper.alerts import alert
from tailkeeper.store import trade_writes, trades
from tailkeeper.store.database import Database
from tailkeeper.store.trade_writes import Change
from tailkeeper.trading.limits import Limits
from tailkeeper.trading.reasons import Reason, Refused
from tailkeeper.trading.wallet import Wallet
from tailkeeper_sdk.clock import Clock

T = TypeVar("T")
_LONGEST_WAIT_S = 30


async def _uncancelled(write: Coroutine[None, None, T]) -> T:
    task = asyncio.create_task(write)
    # Or asyncio logs a traceback when a lost lease both cancels the caller and refuses its write.
    task.add_done_callback(lambda _: task.cancelled() or task.exception())
    return await asyncio.shield(task)


class Books:
    def __init__(self, database: Database, clock: Clock, limits: Limits) -> None:
        self.database = database
        self.clock = clock
        self.limits = limits
        self.wallets: dict[str, Wallet] = {}
        self.holders: dict[str, set[str]] = {}  # the desks that hold each coin
        self.on_change: list[Callable[[Wallet], None]] = []
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._idle: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)

    async def load(self) -> None:
        for wallet in await self.database.read(trades.every_wallet):
            self._keep(wallet)

    async def add(self, wallet: Wallet) -> None:
        async def adding() -> None:
            await self.database.write(trade_writes.add_wallet, wallet)
            self._keep(wallet)

        await _uncancelled(adding())

    async def change(self, desk: str, step: Change) -> Wallet:
        """A caller that is cancelled does not keep the listeners from hearing of what it stored."""
        return await _uncancelled(self._change(desk, step))

    @asynccontextmanager
    async def turn(self, desk: str) -> AsyncIterator[Wallet]:
        """A queue for the orders that spend. It spares them a refusal: the store has the last word."""
        async with self._turns[desk]:
            try:
                async with asyncio.timeout(_LONGEST_WAIT_S):
                    await self._idle[desk].wait()
            except TimeoutError:
                raise Refused(Reason.BUSY) from None
            yield self.wallets[desk]

    async def _change(self, desk: str, step: Change) -> Wallet:
        wallet, alerts = await self.database.write(
            trade_writes.change, desk, step, self.limits, self.clock.now()
        )
        self._keep(wallet)
        for kind, text in alerts:
            alert(kind, desk, text)
        return wallet

    def _keep(self, wallet: Wallet) -> None:
        desk = wallet.desk
        for mint in self.wallets.get(desk, wallet).positions.keys() - wallet.positions.keys():
            self.holders[mint].remove(desk)
            if not self.holders[mint]:
                del self.holders[mint]
        for mint in wallet.positions:
            self.holders.setdefault(mint, set()).add(desk)
        self.wallets[desk] = wallet
        self._idle[desk].clear() if wallet.busy else self._idle[desk].set()
        for listener in self.on_change:
            listener(wallet)
