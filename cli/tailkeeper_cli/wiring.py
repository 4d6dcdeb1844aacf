"""Puts a keeper together. Live, demo and tests differ only in what they pass here."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from solders.keypair import Keypair
from solders.pubkey import Pubkey

from tailkeeper.chain import ChainSettings
from tailkeeper.companions.context import Context
from tailkeeper.companions.narrator import Narrator
from tailkeeper.companions.service import Companions
from tailkeeper.companions.settings import CompanionSettings
from tailkeeper.desks.service import Desks
from tailkeeper.keeper import Keeper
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
from tailkeeper.trading.service import Trading
from tailkeeper.trading.settings import TradingSettings
from tailkeeper.workshop.service import Workshop
from tailkeeper.workshop.settings import WorkshopSettings
from tailkeeper_sdk.clock import Clock
from tailkeeper_sdk.rpc import Rpc
from tailkeeper_sdk.rpc.client import MAINNET_GENESIS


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


@asynccontextmanager
async def running_keeper(setup: Setup, rpc: Rpc, clock: Clock) -> AsyncIterator[Keeper]:
    cluster = await rpc.genesis_hash()
    mainnet, sender = cluster == MAINNET_GENESIS, setup.chain.sender(rpc)
    async with AsyncExitStack() as stack:
        database = stack.enter_context(Database.open(Folder(setup.data).database))
        keystore = Keystore.open(setup.data, setup.keystore, mainnet=mainnet)
        models = await stack.enter_async_context(Models(setup.models, database))
        loops = await stack.enter_async_context(Loops(clock))
        market = Market(RpcCurves(rpc, clock))
        trading = Trading(
            database,
            rpc,
            sender,
            market,
            clock,
            setup.desks,
            keystore,
            data=setup.data,
            payer=setup.fee_payer,
        )
        desks = Desks(database, market, clock, setup.desks, trader=trading, chat=models.chat("desks"))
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
        start_market(
            market,
            loops,
            settings=setup.market,
            rpc=rpc,
            clock=clock,
            judge=desks.judge.score,
            feed_url=setup.market.feed_url(mainnet=mainnet),
            ws_url=setup.chain.ws_url,
        )
        await trading.start(loops)
        await desks.start(loops)
        await companions.start()
        workshop = Workshop(context, setup.workshop, models.chat("workshop"))
        workshop.start(loops)
        archive = Archive(database, Folder(setup.data).archive)
        retention.start(loops, clock, database, archive, setup.operator, setup.desks.record_days)
        yield Keeper(
            database,
            clock,
            rpc,
            sender,
            loops,
            setup.program,
            keystore,
            archive,
            market,
            desks,
            companions,
            workshop,
            trading,
            setup.desks.trading,
        )
