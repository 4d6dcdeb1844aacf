"""A keeper that makes one order and is killed at a chosen moment."""

import asyncio
import os
import signal
from types import SimpleNamespace

from tailkeeper.store import trade_writes
from tailkeeper_sdk.rpc import HttpTransport
from tests.localnet.client import SOL
from tests.trading.rig import Desk, Whale, running

MOMENTS = ("while writing", "before sending", "after sending", "while settling")
KEY = "one-request"


async def main(url, data, desk, mint, kind, moment):
    def reach(this):
        if this == moment:
            os.kill(os.getpid(), signal.SIGKILL)

    def then(write, this):
        return lambda *args, **named: (write(*args, **named), reach(this))[0]

    class Watched(HttpTransport):
        async def post(self, body):
            sending = b"sendTransaction" in body
            reach(sending and "before sending")
            reply = await super().post(body)
            reach(sending and "after sending")
            return reply

    trade_writes.begin = then(trade_writes.begin, "while writing")
    trade_writes.settle = then(trade_writes.settle, "while settling")
    async with running(Whale(SimpleNamespace(url=url)), data, transport=Watched(url)) as rig:
        if kind == "buy":
            await rig.call(Desk(desk, ""), mint)
        elif kind == "sell":
            rig.trading.sell(desk, mint, 50)
            await rig.trade(Desk(desk, ""), kind="sell")
        else:
            await rig.withdraw(Desk(desk, ""), SOL // 10, key=KEY)


def die(*arguments):
    asyncio.run(main(*arguments))
