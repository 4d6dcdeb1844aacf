"""A keeper: the services that act for its coins, as the site and the commands see them."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from solders.pubkey import Pubkey

from tailkeeper.cluster.member import Member
from tailkeeper.companions.service import Companions
from tailkeeper.desks.service import Desks
from tailkeeper.keystore import Keystore
from tailkeeper.loops import Loops
from tailkeeper.market.launch import Launch
from tailkeeper.market.market import Market
from tailkeeper.operations.archive import Archive
from tailkeeper.store import coins, trades
from tailkeeper.store.database import Database
from tailkeeper.trading.service import Trading
from tailkeeper.workshop.service import Workshop
from tailkeeper_sdk.clock import Clock
from tailkeeper_sdk.errors import TailkeeperError
from tailkeeper_sdk.replies.coins import Coin
from tailkeeper_sdk.replies.market import News
from tailkeeper_sdk.rpc import Rpc, Sender


class NotLeading(TailkeeperError):
    def __init__(self) -> None:
        super().__init__("no keeper leads just now: try again in a few seconds")


class Lead(NamedTuple):
    """What only one keeper runs at a time. Each time that a keeper takes the lead, it makes them anew."""

    market: Market
    desks: Desks
    trading: Trading
    workshop: Workshop


@dataclass(repr=False)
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
    companions: Companions
    trading_mode: Literal["off", "calls", "live"]
    on_news: list[Callable[[News, Launch], None]] = field(default_factory=list)
    """The listeners of whichever market it has."""
    lead: Lead | None = None
    member: Member | None = None
    """None for a keeper that is alone, on SQLite, and so always leads."""

    @property
    def leads(self) -> bool:
        return self.lead is not None and (self.member is None or self.member.current)

    @property
    def market(self) -> Market:
        return self._leading().market

    @property
    def desks(self) -> Desks:
        return self._leading().desks

    @property
    def trading(self) -> Trading:
        return self._leading().trading

    @property
    def workshop(self) -> Workshop:
        return self._leading().workshop

    async def agent_wallet(self, mint: str) -> str:
        """Made when first asked for, since a launch names it before the coin exists."""
        return await asyncio.to_thread(self.keystore.address, mint)

    async def adopt(self, coin: Coin) -> None:
        await self.agent_wallet(coin.mint)
        await self.database.write(coins.add, coin)
        if self.lead:
            await self.lead.desks.sync()
        # Among several, whichever keeper has room takes its lease.
        if self.member is None:
            await self.companions.add(coin)

    async def trades_since(self, at: float) -> int:
        return await self.database.read(trades.count_since, at)

    def _leading(self) -> Lead:
        if self.lead is None:
            raise NotLeading
        return self.lead
