"""Sends what the store holds as pending, and books its fate. Nothing else sends an agent wallet's bytes.

So an order is always written before it leaves, and a restart takes the same path as a new order.
"""

import asyncio
from functools import partial

from tailkeeper.alerts import Alert, alert
from tailkeeper.loops import report
from tailkeeper.store import trade_writes
from tailkeeper.trading.books import Books
from tailkeeper.trading.errands import Errands
from tailkeeper.trading.fills import fill_of
from tailkeeper.trading.ledger import Fill
from tailkeeper.trading.wallet import Order, Wallet
from tailkeeper_sdk.rpc import Expired, NodeBehind, NoHistory, Rpc, Sender

_FIRST_PAUSE_S = 0.25
_LONGEST_PAUSE_S = 30.0


class Courier:
    def __init__(self, books: Books, errands: Errands, rpc: Rpc, sender: Sender) -> None:
        self._books = books
        self._errands = errands
        self._rpc = rpc
        self._sender = sender

    def reconcile(self, wallet: Wallet) -> None:
        for signature, order in wallet.pending.items():
            self._errands.start("landing", signature, partial(self._see_through, wallet.address, order))

    async def _see_through(self, address: str, order: Order) -> None:
        pause = _FIRST_PAUSE_S
        while True:
            try:
                return await self._settle(order, await self._fate(address, order))
            except Exception as error:
                report(f"settling {order.signed.signature}", error)
                if pause == _LONGEST_PAUSE_S:
                    alert(Alert.STALLED, order.trade.desk, f"{order.signed.signature} cannot be settled")
            await asyncio.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE_S)

    async def _fate(self, address: str, order: Order) -> Fill | None:
        """None if it can never land. A node's refusal proves nothing: only the blockhash's death does."""
        try:
            await self._sender.land(order.signed, sent_before=True)
        except Expired:
            if await self._rpc.call("getFirstAvailableBlock", shape=int) > order.slot:
                raise NoHistory(f"only an RPC with history back to slot {order.slot} can settle it") from None
            return None
        landed = await self._rpc.transaction(order.signed.signature)
        if landed is None:
            raise NodeBehind("it has landed, but the RPC does not show it yet")
        return fill_of(landed, address, order)

    async def _settle(self, order: Order, fill: Fill | None) -> None:
        books, signature = self._books, order.signed.signature
        now = books.clock.now()
        settle = partial(trade_writes.settle, signature=signature, fill=fill, limits=books.limits, now=now)
        await books.change(order.trade.desk, settle)
