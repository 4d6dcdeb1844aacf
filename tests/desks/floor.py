"""A keeper's desks over a made-up tape, and the pieces to make one from."""

import asyncio
import json
from contextlib import asynccontextmanager

from tailkeeper.desks.service import Desks
from tailkeeper.desks.settings import DeskSettings
from tailkeeper.loops import Loops
from tailkeeper.market.player import TapePlayer
from tailkeeper.market.settings import MarketSettings
from tailkeeper.models.service import Models
from tailkeeper.models.settings import ModelSettings
from tailkeeper.replay.clock import Schedule, VirtualClock
from tailkeeper.store import coins, desk_reads
from tailkeeper.store.database import Database
from tailkeeper_sdk.pump.maths import (
    INITIAL_REAL_TOKENS,
    INITIAL_VIRTUAL_SOL,
    INITIAL_VIRTUAL_TOKENS,
    Reserves,
)
from tailkeeper_sdk.replies.coins import Coin
from tailkeeper_sdk.tape import Launched, Priced

T0 = 1_800_000_000  # 08:00 UTC
HOT_SOL = 65


def reserves(sol):
    lamports = round(sol * 1e9)
    tokens = INITIAL_VIRTUAL_SOL * INITIAL_VIRTUAL_TOKENS // lamports
    return Reserves(lamports, tokens, max(0, tokens - INITIAL_VIRTUAL_TOKENS + INITIAL_REAL_TOKENS))


def priced(mint, at, sol):
    curve = reserves(sol)
    return Priced(T0 + at, mint, curve.sol, curve.tokens, curve.for_sale)


def moved(mint, at, gain):
    """A hot coin's price, `gain` above where its run ended."""
    return priced(mint, at, HOT_SOL * (1 + gain) ** 0.5)


def hot(mint, at=0, sol=HOT_SOL, **facts):
    """Climbs for two minutes. At the default bar it is called at `at` + 120, and no sooner."""
    launch = Launched(T0 + at, mint, T0 + at, **{"symbol": mint, "mayhem": False, **facts})
    return [launch, *(priced(mint, at + t, 30 + (sol - 30) * (t / 112) ** 2) for t in range(0, 113, 4))]


def tape(*runs):
    events = [event for run in runs for event in (run if isinstance(run, list) else [run])]
    return sorted(events, key=lambda event: event.at)


class Floor:
    def __init__(self, database, events, *, at=0, chat=None, trader=None, push=False, **settings):
        self.database, self.clock = database, VirtualClock(T0 + at)
        self.player = TapePlayer(events, MarketSettings(market_push=push), self.clock)
        self.market = self.player.market
        self.desks = Desks(
            database, self.market, self.clock, DeskSettings(**settings), chat=chat, trader=trader
        )
        self._schedule = Schedule(self.clock, self.desks.jobs(), self.player.advance)

    async def adopt(self, mint, **brief):
        await self.database.write(coins.add, Coin(mint, "A coin", "OURS", "dev", self.clock.now(), **brief))

    async def run(self, until):
        await self._schedule.run_until(T0 + until)

    async def calls(self, desk=None):
        return (await self.database.read(desk_reads.latest_calls, desk, limit=5_000)).items[::-1]

    async def log(self, desk="desk"):
        return (await self.database.read(desk_reads.log, desk, limit=5_000)).items[::-1]

    async def standing(self, desk="desk"):
        return await self.database.read(desk_reads.standing, desk)

    @asynccontextmanager
    async def thinking(self):
        async with Loops(self.clock) as loops:
            loops.forever("turns", self.desks.thinking.run)
            yield

    async def answered(self, until):
        """Holds time still until the model's turn has ended, and then runs on."""
        async with asyncio.timeout(30):
            while not self.desks.thinking._verdicts:  # noqa: ASYNC110
                await asyncio.sleep(0.005)
        await self.run(until)


async def floor_with_desk(database, events, **options):
    floor = Floor(database, events, **options)
    await floor.adopt("desk")
    await floor.desks.restore()
    return floor


def http(body, status=200, headers=""):
    head = f"HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {len(body)}\r\n{headers}\r\n"
    return head.encode() + body


def completion(text, finish_reason="stop"):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    return http(json.dumps({"choices": [choice]}).encode())


class ModelServer:
    """Answers each request with `reply`: bytes, or a coroutine function of the connection."""

    def __init__(self):
        self.reply = completion("ACTION: PASS\nWHY: thin")
        self.heads, self.requests = [], []
        self._handlers = set()

    @asynccontextmanager
    async def serving(self, **settings):
        async with await asyncio.start_server(self._handle, "127.0.0.1", 0) as server:
            url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
            configured = ModelSettings(chat_url=url, chat_model="tiny", **settings)
            try:
                with Database.in_memory() as database:
                    async with Models(configured, database) as models:
                        yield models.chat("desks")
            finally:
                for handler in self._handlers:
                    handler.cancel()
                await asyncio.gather(*self._handlers)

    async def _handle(self, reader, writer):
        self._handlers.add(asyncio.current_task())
        try:
            head = (await reader.readuntil(b"\r\n\r\n")).decode()
            length = int(head.lower().split("content-length: ")[1].split()[0])
            self.heads.append(head)
            self.requests.append(json.loads(await reader.readexactly(length)))
            writer.write(self.reply) if isinstance(self.reply, bytes) else await self.reply(writer)
            await writer.drain()
        except (asyncio.CancelledError, asyncio.IncompleteReadError, ConnectionError):
            pass
        finally:
            writer.close()
