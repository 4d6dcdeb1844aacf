"""Wires a live market to a tape."""

import asyncio
import json
import math
from contextlib import suppress
from pathlib import Path

from rich.console import Console

from tailkeeper.chain import ChainSettings
from tailkeeper.desks.settings import DeskSettings
from tailkeeper.hunt.score import Judge
from tailkeeper.loops import Loops
from tailkeeper.market.curves import RpcCurves
from tailkeeper.market.live import start_market
from tailkeeper.market.market import YOUNG_S, Market
from tailkeeper.market.recorder import Recorder
from tailkeeper.market.settings import MarketSettings
from tailkeeper_sdk.clock import WallClock
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.rpc.client import MAINNET_GENESIS
from tailkeeper_sdk.tape import Graduated, Outage, Priced, TapeWriter, Traded


async def record_market(file: Path, rpc_url: str | None, seconds: float | None, *, as_json: bool) -> None:
    """Being cancelled ends the tape as its time running out does."""
    settings, desks, clock = MarketSettings.load(), DeskSettings.load(), WallClock()
    judge = Judge.load(desks.hunt_weights)
    chain = ChainSettings.load(**({"rpc_url": rpc_url} if rpc_url else {}))
    async with chain.connect() as rpc:
        feed_url = settings.feed_url(mainnet=await rpc.genesis_hash() == MAINNET_GENESIS)
        if feed_url is None:
            raise BadInput("the market is off, so there is nothing to record: set TAILKEEPER_MARKET_FEED_URL")
        market, stop_at = (
            Market(RpcCurves(rpc, clock)),
            clock.now() + (math.inf if seconds is None else seconds),
        )
        with (
            TapeWriter(file, clock.now()) as tape,
            Console(stderr=True).status("Recording") as status,
            suppress(asyncio.CancelledError),
        ):
            recorder = Recorder(market, tape, clock.now(), follow_s=YOUNG_S + desks.window_s)
            async with Loops(clock) as loops:
                start_market(
                    market,
                    loops,
                    settings=settings,
                    rpc=rpc,
                    clock=clock,
                    judge=judge.score,
                    feed_url=feed_url,
                    ws_url=chain.ws_url,
                )
                while (left := stop_at - clock.now()) > 0:
                    await clock.sleep(min(1, left))
                    recorder.tick(clock.now())
                    status.update(
                        f"Recording: {market.counts['launches']:,} launches. Ctrl-C saves and stops."
                    )
    totals = {
        "launches": market.counts["launches"],
        "prices": tape.written[Priced] + tape.written[Traded],
        "graduations": tape.written[Graduated],
        "outages": tape.written[Outage],
    }
    words = ", ".join(f"{count:,} {name}" for name, count in totals.items())
    print(json.dumps(totals) if as_json else f"Saved {file}: {words}")
