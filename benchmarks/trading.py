"""How soon an armed desk's call becomes a sent buy, on a local chain in a process of its own."""

import asyncio
import tempfile
import time
import timeit
from pathlib import Path

import uvloop
from solders.hash import Hash
from solders.keypair import Keypair

from benchmarks.rows import Figure, Row, percentile
from tailkeeper.desks import follow
from tailkeeper.keystore import Keystore, KeystoreSettings
from tailkeeper.loops import Loops
from tailkeeper.market.curves import RpcCurves
from tailkeeper.market.market import Market
from tailkeeper.store import coins, desk_writes
from tailkeeper.store.database import Database
from tailkeeper.store.desk_writes import Caller, Opening
from tailkeeper.trading import build, guard
from tailkeeper.trading.payout import Payout
from tailkeeper.trading.service import Trading
from tailkeeper.trading.settings import TradingSettings
from tailkeeper_cli.demo.chain import address_of, local_chain
from tailkeeper_sdk.clock import WallClock
from tailkeeper_sdk.keys import address
from tailkeeper_sdk.localnet.genesis import ADMIN, CURVE_SETTINGS
from tailkeeper_sdk.pump import curve
from tailkeeper_sdk.pump.maths import LAUNCH_RESERVES
from tailkeeper_sdk.replies.coins import Coin
from tailkeeper_sdk.replies.market import Sighting
from tailkeeper_sdk.rpc import HttpTransport, Rpc, Sender
from tailkeeper_sdk.rpc.sender import Terms
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL, TOKEN_2022_PROGRAM

DESKS, BUYS_EACH = 100, 3
SETTINGS = TradingSettings.load(trading="live", onchain_signing=True)


class Timed(HttpTransport):
    """Notes when the node has taken a transaction."""

    def __init__(self, url: str) -> None:
        super().__init__(url)
        self.sent: asyncio.Queue[float] = asyncio.Queue()

    async def post(self, body: bytes) -> bytes:
        reply = await super().post(body)
        if b"sendTransaction" in body:
            self.sent.put_nowait(time.perf_counter())
        return reply


async def armed_desk(database: Database, keystore: Keystore, trading: Trading, outsider: Sender) -> str:
    mint, dev = str(Keypair().pubkey()), ADMIN.pubkey()
    await outsider.run(build.pay(Payout(dev, address(keystore.address(mint)), LAMPORTS_PER_SOL)), ADMIN)
    await database.write(coins.add, Coin(mint, "Ours", "OURS", str(dev), time.time()))
    await database.write(desk_writes.open_desks, [mint], time.time())
    await trading.set_mode(mint, "live")
    return mint


async def one_buy(database: Database, trading: Trading, outsider: Sender, wire: Timed, desk: str) -> float:
    key, dev = Keypair(), ADMIN.pubkey()
    await outsider.run([curve.create(key.pubkey(), dev, dev, "Called", "CALLED", "")], ADMIN, key)
    track = follow.start(SETTINGS.follow_rules, LAUNCH_RESERVES, time.time())
    sighting = Sighting(str(key.pubkey()), "CALLED", time.time(), 70, 70, (), (), track.cap, 0, False)
    [(_, [call])] = await database.write(
        desk_writes.place, [], [Opening(sighting, "screen", track, [Caller(desk, "")])]
    )
    began = time.perf_counter()
    trading.called(call)
    return await asyncio.wait_for(wire.sent.get(), 30) - began


async def buys(data: Path) -> list[float]:
    clock, keystore = WallClock(), Keystore.open(data, KeystoreSettings.load(keystore_key=""), mainnet=False)
    with Database.open(data / "keeper.db") as database:
        async with (
            local_chain("--port", 0, "--no-market", "--data", data / "chain") as chain,
            Rpc.at(url := f"http://{await address_of(chain)}") as other,
            Rpc(wire := Timed(url)) as rpc,
            Loops(clock) as loops,
        ):
            market, outsider = Market(RpcCurves(rpc, clock)), Sender(other, poll_s=0.01)
            trading = Trading(
                database, rpc, Sender(rpc), market, clock, SETTINGS, keystore, data=data, payer=ADMIN
            )
            await trading.start(loops)
            desks = [await armed_desk(database, keystore, trading, outsider) for _ in range(DESKS)]
            for desk in desks:
                while not ((view := await trading.panel(desk)) and view.balance):  # noqa: ASYNC110
                    await asyncio.sleep(0.1)
            return [await one_buy(database, trading, outsider, wire, desk) for desk in desks * BUYS_EACH]


def guard_seconds() -> float:
    intent = guard.Intent("buy", ADMIN.pubkey(), Keypair().pubkey(), TOKEN_2022_PROGRAM, 10**7, 1)
    budget = build.Budget.of(Terms(Hash.default(), 0, 1_000), build.TRADE_UNITS, 0)
    message = budget.message(build.buy(intent, CURVE_SETTINGS), intent.wallet)
    return timeit.timeit(lambda: guard.check(message, intent), number=2_000, timer=time.process_time) / 2_000


def rows(quick: bool) -> list[Row | Figure]:
    with tempfile.TemporaryDirectory() as folder:
        waits = [seconds * 1e3 for seconds in uvloop.run(buys(Path(folder)))]
    return [
        Figure("call to sent buy, p50", percentile(waits, 50), "ms"),
        Figure("call to sent buy, p99", percentile(waits, 99), "ms", 50),
        Figure("the guard, on a message", guard_seconds() * 1e6, "µs of CPU"),
    ]
