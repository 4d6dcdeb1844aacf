"""The market's loops and `record`, against the real pump.fun program on a local chain."""

import json
import os
import signal
import subprocess
from contextlib import asynccontextmanager

import pytest

from tailkeeper.loops import Loops
from tailkeeper.market import closer
from tailkeeper.market.curves import RpcCurves
from tailkeeper.market.live import start_market
from tailkeeper.market.market import Market
from tailkeeper.market.settings import MarketSettings
from tailkeeper_sdk.clock import WallClock
from tailkeeper_sdk.pump.maths import INITIAL_REAL_TOKENS, SUPPLY
from tailkeeper_sdk.rpc import Rpc
from tailkeeper_sdk.tape import Launched, Priced, open_tape
from tests.localnet.client import Client, until
from tests.localnet.fixtures import TAILKEEPER
from tests.wire import eventually

PERCENT = SUPPLY // 100


@asynccontextmanager
async def live_market(chain, feed_url, **settings):
    clock, settings = WallClock(), MarketSettings(market_poll_s=0.2, ipfs_gateways=(), **settings)
    async with Rpc.at(chain.url) as rpc, Loops(clock) as loops:
        market = Market(RpcCurves(rpc, clock))
        wiring = {"settings": settings, "rpc": rpc, "clock": clock, "ws_url": chain.ws_url}
        start_market(market, loops, judge=lambda launch, now: 99, feed_url=feed_url, **wiring)
        yield market


@pytest.mark.parametrize("push", [False, True], ids=["poll", "push"])
async def test_a_coin_is_followed_from_launch_to_graduation(localnet, monkeypatch, push):
    monkeypatch.setattr(closer, "EVERY_S", 0.2)
    client = Client(localnet)
    dev, buyer = client.wallet(), client.wallet()
    async with live_market(localnet, localnet.feed_url, market_push=push) as market:
        await eventually(lambda: market.feed_connected and market.streaming == push)
        mint = client.launch(dev, tokens=5 * PERCENT)
        first = client.curve(mint).real_sol
        client.send(client.buying(buyer, mint, 20 * PERCENT), buyer)
        curve = client.curve(mint)
        launch = await eventually(lambda: market.get(str(mint)))
        await eventually(lambda: launch.reserves == curve.reserves and launch.top_share and launch.dev_holds)
        assert (launch.ticker, launch.creator, launch.launch_buy) == ("TEST", str(dev.pubkey()), first)
        assert (launch.market_cap, launch.dev_holds, launch.top_share) == (curve.market_cap, 0.05, 0.25)
        assert (launch.traders, launch.volume) == ((2, curve.real_sol) if push else (None, None))
        client.send(client.buying(buyer, mint, INITIAL_REAL_TOKENS - 25 * PERCENT), buyer)
        await eventually(lambda: launch.graduated)
        assert launch.market_cap == pytest.approx(410.88e9, rel=1e-4)
        assert market.summary(0).launches == 1


async def test_with_the_market_off_only_held_coins_are_read(localnet):
    client = Client(localnet)
    async with live_market(localnet, None, market_push=True) as market:
        mint = client.launch(client.wallet(), tokens=PERCENT)
        launch = market.hold(str(mint))
        assert await eventually(lambda: launch.market_cap) == client.curve(mint).market_cap
        assert (market.young(), market.feed_connected, market.streaming) == ([], False, False)


def recording(chain, *arguments, feed=True):
    settings = {"RPC_URL": chain.url, "MARKET_POLL_S": "0.5", "IPFS_GATEWAYS": ""}
    settings |= {"MARKET_FEED_URL": chain.feed_url} if feed else {}
    env = os.environ | {f"TAILKEEPER_{name}": value for name, value in settings.items()}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*TAILKEEPER, "record", *arguments], env=env, **pipes)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGHUP])
def test_a_tape_cut_by_ctrl_c_or_a_closed_terminal_is_whole(start_localnet, tmp_path, stop):
    if signal.getsignal(stop) is signal.SIG_IGN and stop is signal.SIGHUP:
        pytest.skip("under nohup")
    path = tmp_path / "market.jsonl"
    with recording(start_localnet("--speed", 20), path, "--json") as process:
        try:
            until(lambda: path.exists() and path.read_text().count('"priced"') > 10)
        finally:
            process.send_signal(stop)
        totals = json.loads(process.communicate(timeout=30)[0])
    kinds = [type(event) for event in open_tape(path)]
    assert process.returncode == 0
    assert totals["launches"] == kinds.count(Launched) > 0
    assert totals["prices"] == kinds.count(Priced) > 10


def test_record_stops_by_itself_and_never_overwrites(localnet, tmp_path):
    path = tmp_path / "market.jsonl.gz"
    assert "0 launches" in recording(localnet, path, "--seconds", "1").communicate(timeout=60)[0]
    saved, tape = path.read_bytes(), open_tape(path)
    assert tape.end - tape.start > 0.5
    assert "already exists" in recording(localnet, path, "--seconds", "1").communicate(timeout=60)[1]
    assert path.read_bytes() == saved


def test_record_on_a_test_network_asks_for_a_feed(localnet, tmp_path):
    process = recording(localnet, tmp_path / "t", feed=False)
    assert "TAILKEEPER_MARKET_FEED_URL" in process.communicate(timeout=60)[1]
    assert (process.returncode, list(tmp_path.iterdir())) == (2, [])
