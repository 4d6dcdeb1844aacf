"""A machine that runs the real keeper, and starts it again whenever it stops."""

import asyncio
import logging

from pydantic import SecretStr
from sqlalchemy.exc import OperationalError

from tailkeeper.chain import ChainSettings
from tailkeeper.companions.settings import CompanionSettings
from tailkeeper.market.settings import MarketSettings
from tailkeeper.models.settings import ModelSettings
from tailkeeper.trading.settings import TradingSettings
from tailkeeper_cli.wiring import Setup, running_keeper
from tailkeeper_sdk.clock import WallClock
from tailkeeper_sdk.errors import TailkeeperError
from tailkeeper_sdk.rpc import Rpc
from tests.simulation import gateway, model, sockets
from tests.simulation.loop import Killed, Process
from tests.simulation.world import FEE_PAYER, PROGRAM, agent_key


def setup_for(folder, *, with_model, closer_look, shared):
    """A desk calls every launch, and is done with it in ten minutes."""
    return Setup(
        folder,
        PROGRAM,
        agent_key(0),
        FEE_PAYER,
        chain=ChainSettings.load(rpc_url="http://127.0.0.1:0", rpc_ws_url=sockets.RPC_SOCKET, rpc_poll_s=1),
        market=MarketSettings.load(
            market_feed_url=sockets.FEED,
            hunt_enrich=closer_look,
            ipfs_gateways=(gateway.URL,),
            market_poll_s=20,
        ),
        desks=TradingSettings.load(
            trading="live", onchain_signing=True, hunt_min_score=0, call_window_min=10
        ),
        companions=CompanionSettings.load(settle_interval_s=1_200),
        models=ModelSettings.load(**{"chat_url": model.URL, "chat_model": "simulated"} if with_model else {}),
        database_url=SecretStr("shared" if shared else ""),
    )


class Host:
    def __init__(self, name, run):
        self.keeper = self.process = self.main = None
        self._name, self._run = name, run

    async def supervise(self):
        while True:
            self.process = Process(self._name)
            self.main = self.process.start(self._serve())
            try:
                await asyncio.wait([self.main, self.process.death], return_when=asyncio.FIRST_COMPLETED)
            finally:
                self.keeper = None
                await self.process.reap()
            # Sometimes for longer than a blockhash lives, or a decision stands.
            await asyncio.sleep(self._run.weather.random.choice([0.5, 0.5, 5, 30, 150]))

    async def _serve(self):
        try:
            async with running_keeper(self._run.setup, Rpc(self._run.node), WallClock()) as self.keeper:
                await asyncio.Future()
        except (TailkeeperError, OperationalError, Killed) as error:
            self._run.say(f"{self._name} cannot start: {error!r}")
        except Exception:
            logging.exception("%s has failed", self._name)
