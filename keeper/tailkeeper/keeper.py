"""A keeper: the services that act for its coins, as the site and the commands see them."""

import asyncio
from dataclasses import dataclass
from typing import Literal

from solders.pubkey import Pubkey

from tailkeeper.companions.service import Companions
from tailkeeper.desks.service import Desks
from tailkeeper.keystore import Keystore
from tailkeeper.loops import Loops
from tailkeeper.market.market import Market
from tailkeeper.operations.archive import Archive
from tailkeeper.store import coins, trades
from tailkeeper.store.database import Database
from tailkeeper.trading.service import Trading
from tailkeeper.workshop.service import Workshop
from tailkeeper_sdk.clock import Clock
from tailkeeper_sdk.replies.coins import Coin
from tailkeeper_sdk.rpc import Rpc, Sender


@dataclass(frozen=True, repr=False)
class Keeper:
    database: Database
    clock: Clock
    rpc: Rpc
    sender: Sender
    loops: Loops
    program: Pubkey
    """The companion program."""
    keystore: Keystore
    archive: Archive
    """Decision logs are read through it, since their old records are in files."""
    market: Market
    desks: Desks
    companions: Companions
    workshop: Workshop
    trading: Trading
    trading_mode: Literal["off", "calls", "live"]

    async def agent_wallet(self, mint: str) -> str:
        """Made when first asked for, since a launch names it before the coin exists."""
        return await asyncio.to_thread(self.keystore.address, mint)

    async def adopt(self, coin: Coin) -> None:
        await self.agent_wallet(coin.mint)
        await self.database.write(coins.add, coin)
        await self.desks.sync()
        await self.companions.add(coin)

    async def trades_since(self, at: float) -> int:
        return await self.database.read(trades.count_since, at)
