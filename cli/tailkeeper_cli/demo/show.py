"""The demo's keeper and site, on a chain that already serves."""

from asyncio.subprocess import Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from tailkeeper.chain import ChainSettings
from tailkeeper.companions.settings import CompanionSettings
from tailkeeper.keeper import Keeper
from tailkeeper.market.settings import MarketSettings
from tailkeeper.trading.settings import TradingSettings
from tailkeeper_api.app import create_app
from tailkeeper_api.server import serving
from tailkeeper_api.settings import SiteSettings
from tailkeeper_api.site import Demo
from tailkeeper_cli.demo import stage
from tailkeeper_cli.demo.chain import ChainStopped, address_of
from tailkeeper_cli.wiring import Setup, running_keeper
from tailkeeper_sdk.bundled import COMPANION
from tailkeeper_sdk.clock import ScaledClock
from tailkeeper_sdk.replies.service import Source
from tailkeeper_sdk.sysvars import chain_time
from tailkeeper_sdk.tail import MAX_LIFE_S


@asynccontextmanager
async def demo_keeper(at: str, data: Path, speed: float) -> AsyncIterator[Keeper]:
    """`at` is the chain's host and port."""
    # Sending takes real time, so a faster clock needs longer-lived decisions.
    life = min(round(CompanionSettings.load().decision_life_s * max(speed / 4, 1)), MAX_LIFE_S)
    setup = Setup(
        data,
        COMPANION.id,
        stage.AGENT_KEY,
        stage.FEE_PAYER,
        chain=ChainSettings.load(rpc_url=f"http://{at}", rpc_ws_url=None, rpc_rate=0, rpc_poll_s=0.05),
        market=MarketSettings.load(market_feed_url=f"ws://{at}/feed", ipfs_gateways=()),
        desks=TradingSettings.load(trading="live", onchain_signing=True),
        companions=CompanionSettings.load(decision_life_s=life),
    )
    async with (
        setup.chain.connect() as rpc,
        running_keeper(setup, rpc, ScaledClock(await chain_time(rpc), speed)) as keeper,
    ):
        yield keeper


async def show(chain: Process, data: Path, *, port: int, speed: float, source: Source) -> None:
    # Any visitor may sign with the built-in wallet, so the demo is never served beyond this machine.
    site = SiteSettings.load(host="127.0.0.1", port=port, public_url=None)
    at = await address_of(chain)
    url, mint = f"http://{at}", stage.COINS[0].mint.pubkey()
    async with demo_keeper(at, data, speed) as keeper:
        await stage.set_stage(keeper)
        async with serving(create_app(keeper, site, source=source, demo=Demo(stage.VISITOR, url))) as pages:
            print(
                f"Pages   {pages}\nRPC     {url}\nCheck   tailkeeper verify {mint} --rpc {url} --log {pages}",
                flush=True,
            )
            await chain.wait()
    raise ChainStopped
