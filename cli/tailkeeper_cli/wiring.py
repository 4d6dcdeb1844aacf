"""Puts a keeper together. Live, demo and tests differ only in what they pass here."""

import asyncio
import gc
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from pydantic import SecretStr
from solders.keypair import Keypair
from solders.pubkey import Pubkey

from tailkeeper.chain import ChainSettings
from tailkeeper.cluster.joining import joined, open_database
from tailkeeper.companions.context import Context
from tailkeeper.companions.narrator import Narrator
from tailkeeper.companions.service import Companions
from tailkeeper.companions.settings import CompanionSettings
from tailkeeper.desks.service import Desks
from tailkeeper.keeper import Keeper, Lead
from tailkeeper.keystore import Keystore, KeystoreSettings
from tailkeeper.loops import Loops
from tailkeeper.market.curves import RpcCurves
from tailkeeper.market.live import start_market
from tailkeeper.market.market import Market
from tailkeeper.market.settings import MarketSettings
from tailkeeper.models.service import Models
from tailkeeper.models.settings import ModelSettings
from tailkeeper.operations import retention
from tailkeeper.operations.archive import Archive
from tailkeeper.operations.folder import Folder
from tailkeeper.operations.settings import OperatorSettings
from tailkeeper.store.database import Database
from tailkeeper.store.leases import LEAD
from tailkeeper.trading.service import Trading
from tailkeeper.trading.settings import TradingSettings
from tailkeeper.workshop.service import Workshop
from tailkeeper.workshop.settings import WorkshopSettings
from tailkeeper_sdk.clock import Clock
from tailkeeper_sdk.rpc import Rpc
from tailkeeper_sdk.rpc.client import MAINNET_GENESIS

# At Python's 700, what a round of streams or coins makes counts as old, and sets off full collections.
_YOUNG_OBJECTS = 20_000


@dataclass(frozen=True, repr=False)
class Setup:
    """Each group of settings that is not given is read from the environment."""

    data: Path
    program: Pubkey
    agent_key: Keypair
    fee_payer: Keypair
    chain: ChainSettings = field(default_factory=ChainSettings.load)
    market: MarketSettings = field(default_factory=MarketSettings.load)
    desks: TradingSettings = field(default_factory=TradingSettings.load)
    companions: CompanionSettings = field(default_factory=CompanionSettings.load)
    workshop: WorkshopSettings = field(default_factory=WorkshopSettings.load)
    models: ModelSettings = field(default_factory=ModelSettings.load)
    keystore: KeystoreSettings = field(default_factory=KeystoreSettings.load)
    operator: OperatorSettings = field(default_factory=OperatorSettings.load)
    database_url: SecretStr = field(default_factory=lambda: SecretStr(""))
    """Never read from the environment, so that no demo can write to an operator's database."""


@asynccontextmanager
async def running_keeper(setup: Setup, rpc: Rpc, clock: Clock) -> AsyncIterator[Keeper]:
    gc.set_threshold(_YOUNG_OBJECTS)
    cluster, sender = await rpc.genesis_hash(), setup.chain.sender(rpc)
    folder, url = Folder(setup.data), setup.database_url.get_secret_value()
    async with AsyncExitStack() as stack:
        database = stack.enter_context(open_database(folder, url))
        keystore = Keystore.open(setup.data, setup.keystore, mainnet=cluster == MAINNET_GENESIS)
        models = await stack.enter_async_context(Models(setup.models, database))
        loops = await stack.enter_async_context(Loops(clock))
        context = Context(
            database,
            clock,
            rpc,
            sender,
            setup.companions,
            cluster,
            setup.program,
            setup.agent_key,
            setup.fee_payer,
            models.companion,
            Narrator(chat, database, clock) if (chat := models.chat("journal")) else None,
        )
        companions = Companions(context, loops, setup.chain.ws_url)
        archive = Archive(database, folder.archive)
        keeper = Keeper(
            database,
            clock,
            rpc,
            sender,
            loops,
            setup.program,
            keystore,
            archive,
            companions,
            setup.desks.trading,
        )
        if url:
            await companions.start(shared=True)
            duty = partial(_duty, setup, keeper, context, models)
            keeper.member = await stack.enter_async_context(joined(database, folder, loops, duty))
        else:
            await stack.enter_async_context(_leading(setup, keeper, context, models))
            await companions.start()
        yield keeper


async def _duty(
    setup: Setup, keeper: Keeper, context: Context, models: Models, lease: str, fenced: Database
) -> None:
    if lease == LEAD:
        async with _leading(setup, keeper, replace(context, database=fenced), models):
            await asyncio.Future()
    else:
        await keeper.companions.serve(lease, fenced)


@asynccontextmanager
async def _leading(setup: Setup, keeper: Keeper, context: Context, models: Models) -> AsyncIterator[None]:
    database, rpc, clock = context.database, context.rpc, context.clock
    market = Market(RpcCurves(rpc, clock))
    market.on_news = keeper.on_news
    trading = Trading(
        database,
        rpc,
        context.sender,
        market,
        clock,
        setup.desks,
        keeper.keystore,
        data=setup.data,
        payer=setup.fee_payer,
    )
    desks = Desks(database, market, clock, setup.desks, trader=trading, chat=models.chat("desks"))
    workshop = Workshop(context, setup.workshop, models.chat("workshop"))
    async with keeper.loops.inner() as loops:
        start_market(
            market,
            loops,
            settings=setup.market,
            rpc=rpc,
            clock=clock,
            judge=desks.judge.score,
            feed_url=setup.market.feed_url(mainnet=context.cluster == MAINNET_GENESIS),
            ws_url=setup.chain.ws_url,
        )
        await trading.start(loops)
        await desks.start(loops)
        workshop.start(loops)
        retention.start(loops, clock, database, keeper.archive, setup.operator, setup.desks.record_days)
        keeper.lead = Lead(market, desks, trading, workshop)
        try:
            yield
        finally:
            keeper.lead = None
