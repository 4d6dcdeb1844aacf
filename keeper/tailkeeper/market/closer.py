"""The closer look: what the creator holds, how much the top wallets hold, and the socials."""

import asyncio
import heapq
import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from operator import itemgetter

from solders.pubkey import Pubkey

from tailkeeper.market.launch import Launch
from tailkeeper.market.market import Market
from tailkeeper.market.metadata import Gateways, ipfs_path
from tailkeeper_sdk.clock import Clock
from tailkeeper_sdk.pump.addresses import curve_address
from tailkeeper_sdk.pump.maths import SUPPLY
from tailkeeper_sdk.rpc import Account, MethodRefused, Rpc, RpcError
from tailkeeper_sdk.rpc.replies import TokenHolding
from tailkeeper_sdk.tape import Inspected
from tailkeeper_sdk.tokens import TOKEN_PROGRAMS, TokenAccount, ata, is_token_account

log = logging.getLogger(__name__)
Judge = Callable[[Launch, float], float]
"""A launch's promise at a time, out of 100."""

EVERY_S = 20
LEAST_PROMISE = 35
LOOKS = 10
HOLDER_LOOKS = 5
HOLDERS_EVERY_S = 120
HOLDERS_REFUSED_S = 3_600
METADATA_LOOKS = 3


def promising(launches: Iterable[Launch], judge: Judge, now: float) -> list[Launch]:
    live = (launch for launch in launches if launch.has_curve and launch.is_fresh(now))
    best = heapq.nlargest(LOOKS, ((judge(_bare(launch), now), launch) for launch in live), key=itemgetter(0))
    return [launch for promise, launch in best if promise >= LEAST_PROMISE]


def top_share(mint: str, holdings: Iterable[TokenHolding]) -> float:
    """The ten largest wallets' share of the whole supply, without the curve's own account."""
    curves = {str(account) for account in _token_accounts(curve_address(Pubkey.from_string(mint)), mint)}
    largest = heapq.nlargest(10, (holding.amount for holding in holdings if holding.address not in curves))
    return min(1.0, max(0, sum(largest)) / SUPPLY)


def dev_holds(launch: Launch, accounts: Iterable[Account | None]) -> float:
    held = sum(
        TokenAccount.from_bytes(account.data).amount
        for account in accounts
        if account and is_token_account(account.data)
    )
    return min(1.0, held / (2 * SUPPLY if launch.mayhem else SUPPLY))


class CloserLook:
    def __init__(self, market: Market, rpc: Rpc, gateways: Gateways, judge: Judge, clock: Clock) -> None:
        self._market = market
        self._rpc = rpc
        self._gateways = gateways
        self._judge = judge
        self._clock = clock
        self._holders_due = 0.0
        self._fetched: set[str] = set()

    async def look(self) -> None:
        """One round. A fact that cannot be read stays as it was, and holds up no other."""
        best = promising(self._market.young(), self._judge, self._clock.now())
        async with asyncio.TaskGroup() as group:
            group.create_task(self._creators(best))
            group.create_task(self._holders(best))
            for mint, path in self._unfetched(best):
                group.create_task(self._socials(mint, path))

    async def _creators(self, best: Sequence[Launch]) -> None:
        owners = [(launch, Pubkey.from_string(launch.creator)) for launch in best if launch.creator]
        addresses = [account for launch, owner in owners for account in _token_accounts(owner, launch.mint)]
        try:
            slot, accounts = await self._rpc.accounts(addresses)
        except RpcError as error:
            log.warning("the creators' holdings could not be read: %s", error)
            return
        for (launch, _), *pair in zip(owners, accounts[::2], accounts[1::2], strict=True):
            # A node that has not yet seen the launch would say that the creator has sold everything.
            if any(pair) or slot >= launch.slot:
                self._market.apply(Inspected(self._clock.now(), launch.mint, dev_holds(launch, pair)))

    async def _holders(self, best: Sequence[Launch]) -> None:
        crowds = [launch for launch in best if not launch.mayhem]
        if not crowds or self._clock.now() < self._holders_due:
            return
        self._holders_due = self._clock.now() + HOLDERS_EVERY_S
        for launch in sorted(crowds, key=lambda launch: launch.top_share is not None)[:HOLDER_LOOKS]:
            try:
                share = top_share(launch.mint, await self._rpc.largest_token_accounts(launch.mint))
            except RpcError as error:
                log.warning("the top wallets could not be read: %s", error)
                if isinstance(error, MethodRefused):
                    self._holders_due = self._clock.now() + HOLDERS_REFUSED_S
                return
            self._market.apply(Inspected(self._clock.now(), launch.mint, top_share=share))

    def _unfetched(self, best: Sequence[Launch]) -> list[tuple[str, str]]:
        self._fetched = {mint for mint in self._fetched if self._market.get(mint)}
        new = (launch for launch in best if launch.mint not in self._fetched)
        return [(launch.mint, path) for launch in new if (path := ipfs_path(launch.uri))][:METADATA_LOOKS]

    async def _socials(self, mint: str, path: str) -> None:
        socials = await self._gateways.socials(path)
        if socials is not None:
            self._market.apply(Inspected(self._clock.now(), mint, socials=socials))
        if socials is not None or self._gateways.available():  # a rate limit does not use up the one try
            self._fetched.add(mint)


def _token_accounts(owner: Pubkey, mint: str) -> list[Pubkey]:
    return [ata(owner, Pubkey.from_string(mint), program) for program in TOKEN_PROGRAMS]


def _bare(launch: Launch) -> Launch:
    """Without the closer look's facts: a bad one must not stop the look that would find it mended."""
    if (launch.dev_holds, launch.top_share, launch.socials) == (None, None, None):
        return launch
    return replace(launch, dev_holds=None, top_share=None, socials=None)
