"""An operator's keeper: on their cluster, with their keys, watched and kept in bounds."""

import asyncio
import logging
from contextlib import AsyncExitStack

from tailkeeper.chain import cluster_name
from tailkeeper.cluster.settings import ClusterSettings
from tailkeeper.operations import deployment
from tailkeeper.operations.folder import Folder
from tailkeeper.operations.logs import Masker
from tailkeeper.operations.settings import OperatorSettings
from tailkeeper.operations.watch import Watch
from tailkeeper.operations.webhook import posting_alerts
from tailkeeper_api.app import create_app
from tailkeeper_api.server import serving
from tailkeeper_api.settings import SiteSettings
from tailkeeper_cli.settings import secrets
from tailkeeper_cli.wiring import Setup, running_keeper
from tailkeeper_sdk.clock import WallClock

log = logging.getLogger(__name__)


async def serve(folder: Folder) -> None:
    settings, site, clock = OperatorSettings.load(), SiteSettings.load(), WallClock()
    program, shared = settings.program_id, ClusterSettings.load()
    keys = folder.key(folder.agent), folder.key(folder.fee_payer)
    setup = Setup(folder.data, program, *keys, database_url=shared.database_url)
    async with AsyncExitStack() as stack:
        if url := settings.alert_url.get_secret_value():
            await stack.enter_async_context(posting_alerts(url, Masker(secrets())))
        rpc = await stack.enter_async_context(setup.chain.connect())
        folder.join_cluster(genesis := await rpc.genesis_hash())
        # Not a reason to stop: desks need no program, and open positions need their exits.
        _, config = await deployment.look(rpc, setup.program)
        if config is None or config.agent != setup.agent_key.pubkey():
            log.warning("no companion can act, since our agent key is not published: run `tailkeeper doctor`")
        keeper = await stack.enter_async_context(running_keeper(setup, rpc, clock))
        Watch(settings, keeper.loops, rpc, clock, folder.data, setup.fee_payer.pubkey()).start()
        pages = await stack.enter_async_context(serving(create_app(keeper, site, source="live")))
        if keeper.member:
            keeper.member.address = str(shared.peer_url or pages)
        log.info("serving %s for the program %s on %s", pages, setup.program, cluster_name(genesis))
        await asyncio.Event().wait()
