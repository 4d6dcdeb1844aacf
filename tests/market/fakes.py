"""Stand-ins, at the wire, for what a test cannot reach."""

import asyncio
import json
import struct
from base64 import b64encode
from contextlib import asynccontextmanager

from solders.pubkey import Pubkey
from websockets.asyncio.server import serve

from tailkeeper.market.curves import RpcCurves
from tailkeeper.market.market import Market
from tailkeeper_sdk.pump.addresses import PUMP_PROGRAM, curve_address
from tailkeeper_sdk.rpc import Rpc
from tailkeeper_sdk.tape import Launched, Priced, Traded

SOL = 10**9
T0 = 1_800_000_000.0


class Clock:
    def __init__(self):
        self.time = T0

    def now(self):
        return self.time


def new_mint():
    return str(Pubkey.new_unique())


def reserves(sol):
    tokens = 30 * 1_073 * 10**21 // round(sol * SOL)
    return round(sol * SOL), tokens, tokens - 279_900 * 10**9


def priced(at, mint, sol, slot=0):
    return Priced(at, mint, *reserves(sol), slot)


def traded(at, mint, sol, trader="w", slot=0):
    return Traded(at, mint, *reserves(sol), slot, trader=trader, is_buy=True, lamports=SOL)


def curve_bytes(sol, quote=bytes(32), mayhem=False):
    sol, tokens, left = reserves(sol)
    numbers = struct.pack("<5Q?", tokens, sol, left, sol - 30 * SOL, 10**15, False)
    return bytes.fromhex("17b7f83760d8ac60") + numbers + bytes(32) + bytes([mayhem, 0]) + quote


class Node:
    """An RPC transport that serves the accounts it is given. `faults` maps a method to an error."""

    def __init__(self):
        self.slot = 1_000
        self.accounts = {}
        self.largest = []
        self.faults = {}
        self.calls = []

    def put(self, address, data, owner=PUMP_PROGRAM):
        encoded = [b64encode(data).decode(), "base64"]
        self.accounts[str(address)] = {"lamports": 1, "owner": str(owner), "data": encoded}

    def put_curve(self, mint, data, owner=PUMP_PROGRAM):
        self.put(curve_address(Pubkey.from_string(mint)), data, owner)

    def asked(self, method):
        return [first for name, first in self.calls if name == method]

    async def post(self, body):
        request = json.loads(body)
        method, first = request["method"], request["params"][0]
        self.calls.append((method, first))
        if method in self.faults:
            return json.dumps({"error": self.faults[method]}).encode()
        value = [self.accounts.get(key) for key in first] if method == "getMultipleAccounts" else self.largest
        return json.dumps({"result": {"context": {"slot": self.slot}, "value": value}}).encode()


class World:
    """A market that reads a `Node` through the real RPC client."""

    def __init__(self):
        self.clock, self.node = Clock(), Node()
        self.rpc = Rpc(self.node, attempts=1)
        self.market = Market(RpcCurves(self.rpc, self.clock))

    def launch(self, sol=31, **facts):
        mint, now = new_mint(), self.clock.time
        self.market.apply(Launched(now, mint, now, **{"symbol": "COIN", "mayhem": False} | facts))
        if sol:
            self.node.put_curve(mint, curve_bytes(sol, mayhem=facts.get("mayhem", False)))
        return self.market.get(mint)

    async def poll(self, after=8, slots=20):
        self.clock.time += after
        self.node.slot += slots
        await self.market.poll(self.clock.time)


def recorded_frames(recorded, name):
    return [json.loads(line)["raw"] for line in (recorded / "feed" / name).read_text().splitlines()]


@asynccontextmanager
async def socket_server(*scripts):
    """Serves each connection with the next script, and yields the address."""
    waiting = iter(scripts)

    async def handle(socket):
        if script := next(waiting, None):
            await script(socket)
        await socket.wait_closed()

    async with serve(handle, "127.0.0.1", 0, close_timeout=0.1) as server:
        yield f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}"


@asynccontextmanager
async def http_server(answer):
    """Calls `answer(path, writer)` for each request, and yields the address."""
    tasks = []

    async def handle(reader, writer):
        tasks.append(asyncio.current_task())
        try:
            await answer((await reader.readuntil(b"\r\n\r\n")).split()[1].decode(), writer)
        except (ConnectionError, asyncio.CancelledError):
            pass
        finally:
            writer.close()

    async with await asyncio.start_server(handle, "127.0.0.1", 0) as server:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks)


def reply(body=b"", status=200, headers=""):
    head = f"HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {len(body)}\r\n{headers}\r\n"
    return head.encode() + body


@asynccontextmanager
async def running(work):
    task = asyncio.create_task(work)
    try:
        yield
    finally:
        task.cancel()
        (outcome,) = await asyncio.gather(task, return_exceptions=True)
        assert isinstance(outcome, asyncio.CancelledError), outcome
