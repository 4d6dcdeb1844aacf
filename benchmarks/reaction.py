"""From a trade to its `decide`, on a whole keeper with 1,000 coins whose rules always act.

The clock starts when the local chain, having run the trade, answers the trader's process. It stops when the
keeper, with its record on disk, sends. Meanwhile the chain, which answers nothing while it runs a
transaction, also runs the earlier decisions' steps.
"""

import asyncio
import random
import time
from base64 import b64decode
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import msgspec
import uvloop
from solders.pubkey import Pubkey
from solders.transaction import Transaction

from benchmarks.fleet import Counted, serving, settled, starter
from benchmarks.rows import Figure, Row, percentile
from tailkeeper_sdk.localnet.genesis import ADMIN, CURVE_SETTINGS
from tailkeeper_sdk.pump import curve
from tailkeeper_sdk.rpc import Rpc, Sender
from tailkeeper_sdk.tail import DECIDE
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM

COINS = 1_000
TRADES_A_SECOND = 10


class Watched(Counted):
    def __init__(self, url: str) -> None:
        super().__init__(url)
        self.decided_at: dict[Pubkey, float] = {}

    async def post(self, body: bytes) -> bytes:
        if b"sendTransaction" in body:
            message = Transaction.from_bytes(b64decode(msgspec.json.decode(body)["params"][0])).message
            if (last := message.instructions[-1]).data.startswith(DECIDE):
                self.decided_at.setdefault(message.account_keys[last.accounts[1]], time.monotonic())
        return await super().post(body)


async def trade_each(url: str, mints: list[Pubkey]) -> dict[Pubkey, float]:
    traded_at, rng = {}, random.Random(0)
    async with Rpc.at(url) as rpc:
        sender = Sender(rpc)
        for mint in mints:
            buy = curve.spend(
                CURVE_SETTINGS, mint, ADMIN.pubkey(), TOKEN_2022_PROGRAM, lamports=10**8, min_tokens=1
            )
            signed = await sender.sign([buy], ADMIN)
            await rpc.send(signed.raw, preflight=False)
            traded_at[mint] = time.monotonic()
            await asyncio.sleep(rng.uniform(0, 2 / TRADES_A_SECOND))
    return traded_at


def trade(url: str, mints: list[str]) -> dict[Pubkey, float]:
    return uvloop.run(trade_each(url, list(map(Pubkey.from_string, mints))))


async def measure() -> list[Row | Figure]:
    async with (
        serving(starter(always="burn"), COINS) as fleet,
        Rpc(wire := Watched(fleet.url)) as rpc,
        fleet.keeper(rpc) as keeper,
    ):
        await settled(keeper, COINS)
        await asyncio.sleep(5)  # for the subscriptions
        began, calls = time.process_time(), wire.calls
        with ProcessPoolExecutor(1, get_context("spawn")) as trader:
            traded_at = await asyncio.wrap_future(trader.submit(trade, fleet.url, fleet.mints))
        await asyncio.sleep(3)
        seconds, calls = time.process_time() - began, wire.calls - calls
    waits = [(wire.decided_at[mint] - at) * 1e3 for mint, at in traded_at.items()]
    return [
        Figure("trade to decide, p50", percentile(waits, 50), "ms"),
        Figure("trade to decide, p95", percentile(waits, 95), "ms"),
        Figure("trade to decide, p99", percentile(waits, 99), "ms", 25),
        Figure("an action with its step and journal", seconds / COINS * 1e3, "ms of CPU"),
        Figure("an action with its step and journal", calls / COINS, "RPC calls"),
    ]


def rows(quick: bool) -> list[Row | Figure]:
    return uvloop.run(measure())
