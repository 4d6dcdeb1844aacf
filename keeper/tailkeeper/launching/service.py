"""Launches, one transaction at a time. The launcher's wallet signs each; its key never comes here."""

import asyncio
import time

from solders.keypair import Keypair
from solders.transaction import Transaction

from tailkeeper.keeper import Keeper
from tailkeeper.launching import checks
from tailkeeper.launching.catalog import Catalog
from tailkeeper.launching.errors import NotNow, NotYours, Unknown
from tailkeeper.launching.existing import read_existing
from tailkeeper.launching.pinning import PinningSettings
from tailkeeper.launching.planning import Planner
from tailkeeper.launching.progress import Landed, read_landed
from tailkeeper.launching.visitors import VisitorsRpc
from tailkeeper.market.names import clean_name, clean_ticker, stand_in_ticker
from tailkeeper.store import coins, launches
from tailkeeper.store.launches import Pending
from tailkeeper_sdk.client.steps import instructions_of, step_signature
from tailkeeper_sdk.companion.launch import LAUNCH_COMPUTE_UNITS
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.keys import address
from tailkeeper_sdk.pump.accounts import Global
from tailkeeper_sdk.pump.addresses import GLOBAL
from tailkeeper_sdk.replies.coins import Coin
from tailkeeper_sdk.replies.launches import ExistingCoin, NewCoin, Progress, Step, ToSign, Unfinished
from tailkeeper_sdk.rpc import Expired, Signed, TransactionFailed
from tailkeeper_sdk.rpc.client import MAINNET_GENESIS

MAX_UNFINISHED = 5
MAX_KEPT = 20
"""Closed ones too, since each may have pinned an image and made a wallet at no cost to its launcher."""
ABANDONED_S = 3600
"""Far longer than any transaction that was handed out can still land."""
_LANDING_S = 120
_CHAINS = {MAINNET_GENESIS: "solana:mainnet", "EtWTRABZaYq6iMfeYKouRu166VU2xqa1wcaWoxPkrZBG": "solana:devnet"}


class Launching:
    def __init__(self, keeper: Keeper, pinning: PinningSettings, *, bare: bool = False) -> None:
        self._rpc = VisitorsRpc(keeper.rpc)
        self.catalog = Catalog(keeper, self._rpc)
        self.pins = pinning.enabled
        self._keeper = keeper
        self._database = keeper.database
        self._planner = Planner(keeper, self._rpc, self.catalog, pinning, bare=bare)
        self._adopting = asyncio.Lock()

    async def start(self, launcher: str, coin: NewCoin) -> Progress:
        if len(await self.unfinished(launcher)) >= MAX_UNFINISHED:
            raise NotNow(f"this wallet has {MAX_UNFINISHED} unfinished launches: finish or close one first")
        if len(await self._database.read(launches.find, launcher=launcher)) >= MAX_KEPT:
            raise NotNow("this wallet has given up too many launches: try again in an hour")
        key = Keypair()
        plan = await self._planner.plan(launcher, key.pubkey(), coin)
        pending = Pending(key, plan, coin.archetype, coin.directive.strip(), time.time())
        await self._database.write(launches.add, pending)
        return await self._advance(pending, Landed(False, None), closing=False)

    async def adopt(self, wallet: str, wanted: ExistingCoin) -> Progress:
        creator, name, symbol = await read_existing(self._rpc, address(wanted.mint))
        if await self._database.read(coins.get, wanted.mint):
            raise NotNow("this keeper has already adopted that coin")
        if str(creator) != wallet:
            raise NotYours(
                f"only the coin's creator, {creator or 'who is not on chain'}, may have it adopted"
            )
        checks.screen(name, symbol)
        ticker = clean_ticker(symbol) or stand_in_ticker(wanted.mint)
        brief = wanted.archetype, wanted.directive.strip()
        await self._adopt(Coin(wanted.mint, clean_name(name) or ticker, ticker, wallet, self._now(), *brief))
        return Progress(wanted.mint, None)

    async def unfinished(self, launcher: str) -> list[Unfinished]:
        return [
            Unfinished(pending.plan, landed.left(pending.plan), not landed.coin)
            for pending, landed in await self._survey(launcher=launcher)
            if landed.anything or not pending.closed
        ]

    async def resume(self, launcher: str, mint: str, *, closing: bool) -> Progress:
        pending, landed = await self._own(launcher, mint)
        if closing and landed.coin:
            raise NotNow("the coin already exists, so this launch can only be finished")
        return await self._advance(pending, landed, closing=closing)

    async def send(self, launcher: str, mint: str, raw: bytes) -> Progress:
        """Lands a step that the launcher has signed, and gives the next."""
        pending, landed = await self._own(launcher, mint)
        if step := _next_step(pending, landed, closing=pending.closed):
            slot = await self._land(pending, step, raw)
            [landed] = await read_landed(self._rpc, [pending.plan], slot)
        return await self._advance(pending, landed, closing=pending.closed)

    async def tidy(self) -> None:
        """Adopts what landed while nobody waited, and forgets what never reached the chain."""
        for pending, landed in await self._survey():
            if not landed.left(pending.plan):
                await self._finish(pending)
            elif not landed.anything and time.time() > pending.touched_at + ABANDONED_S:
                await self._database.write(launches.remove, pending)

    async def _survey(self, **equal: str) -> list[tuple[Pending, Landed]]:
        found = await self._database.read(launches.find, **equal)
        return list(zip(found, await read_landed(self._rpc, [each.plan for each in found]), strict=True))

    async def _own(self, launcher: str, mint: str) -> tuple[Pending, Landed]:
        if not (found := await self._survey(mint=mint)):
            raise Unknown(f"there is no unfinished launch of {mint}")
        if found[0][0].plan.launcher != launcher:
            raise NotYours("that launch is another wallet's")
        return found[0]

    async def _advance(self, pending: Pending, landed: Landed, *, closing: bool) -> Progress:
        plan = pending.plan
        if not landed.left(plan):
            await self._finish(pending)
            return Progress(plan.mint, None)
        # A closed launch keeps its key for a while: a `create` that was handed out earlier may yet land.
        await self._database.write(launches.touch, plan.mint, time.time(), closed=closing)
        step = _next_step(pending, landed, closing=closing)
        return Progress(plan.mint, await self._to_sign(pending, step) if step else None)

    async def _to_sign(self, pending: Pending, step: Step) -> ToSign:
        plan, rpc, sender = pending.plan, self._rpc, self._keeper.sender
        recipient = None
        if step == "create" and plan.first_buy:
            account = await rpc.account(GLOBAL)
            settings = Global.from_bytes(account.data if account else b"")
            recipient = str(settings.buyback_recipient(pending.mint_key.pubkey()))
        terms = await sender.terms()
        instructions = instructions_of(plan, step, recipient)
        message = sender.message(instructions, address(plan.launcher), terms, LAUNCH_COMPUTE_UNITS)
        transaction = Transaction.new_unsigned(message)
        if step in ("launch", "create"):
            transaction.partial_sign([pending.mint_key], terms.blockhash)
        chain = _CHAINS.get(await rpc.genesis_hash(), "solana:localnet")
        return ToSign(plan, step, chain, bytes(transaction), recipient)

    async def _land(self, pending: Pending, step: Step, raw: bytes) -> int:
        if not (signature := step_signature(raw, pending.plan, step)):
            raise BadInput(f"that is not this launch's next transaction ({step}), signed by its launcher")
        sender = self._keeper.sender
        # Its blockhash is no newer than the present one, so it dies no later.
        signed = Signed(signature, raw, (await sender.terms()).last_valid_height)
        try:
            async with asyncio.timeout(_LANDING_S):
                slot, err = await sender.land(signed)
            if err:
                raise TransactionFailed(err)
        except (TransactionFailed, Expired, TimeoutError) as error:
            cause = str(error) or "the transaction has not landed yet"
            raise NotNow(f"{cause}. The launch is kept, to be finished or closed") from None
        return slot

    async def _finish(self, pending: Pending) -> None:
        plan = pending.plan
        brief = pending.archetype, pending.directive
        await self._adopt(
            Coin(plan.mint, plan.name, plan.ticker, plan.launcher, self._now(), *brief, plan.script)
        )
        await self._database.write(launches.remove, pending)

    async def _adopt(self, coin: Coin) -> None:
        async with self._adopting:
            if await self._database.read(coins.get, coin.mint) is None:
                await self._keeper.adopt(coin)

    def _now(self) -> float:
        return self._keeper.clock.now()


def _next_step(pending: Pending, landed: Landed, *, closing: bool) -> Step | None:
    if closing and not landed.coin:
        return "close" if landed.companion else None
    return next(iter(landed.left(pending.plan)), None)
