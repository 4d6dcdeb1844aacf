"""Keepers that are real `tailkeeper run` processes, on one local chain, one folder and one database."""

import asyncio
import re
import signal
from contextlib import AsyncExitStack, suppress

import httpx
from solders.keypair import Keypair
from solders.system_program import transfer

from tailkeeper.store import agents, coins, leases
from tailkeeper.store.backend import Unavailable
from tailkeeper_sdk import tokens
from tailkeeper_sdk.approval import terms_for
from tailkeeper_sdk.bundled import COMPANION, STARTER
from tailkeeper_sdk.client.api import Client
from tailkeeper_sdk.client.launching import KeyWallet, sign_in
from tailkeeper_sdk.companion import admin
from tailkeeper_sdk.companion.accounts import Roles
from tailkeeper_sdk.companion.addresses import coin_addresses
from tailkeeper_sdk.companion.launch import plan_launch
from tailkeeper_sdk.localnet.genesis import ADMIN, CURVE_SETTINGS
from tailkeeper_sdk.pump import curve
from tailkeeper_sdk.replies.coins import Coin
from tailkeeper_sdk.rpc import Sender
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL as SOL
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM
from tests.companions.rig import declarations
from tests.wire import eventually

PROGRAM, DEV = COMPANION.id, ADMIN.pubkey()
RICH, POOR = 10 * SOL, SOL
BURNS_IF_RICH = {
    "version": 1,
    "rules": [{"when": {"pot.lamports": {"min": 2 * POOR}}, "option": "burn"}],
    "gates": {"abandoned": {"pot.lamports": {"max": 0}}},
}


class Stage:
    def __init__(self, rpc, database):
        self.mints = []
        self._database, self._sender = database, Sender(rpc, poll_s=0.05)
        self._slots, self._trades = asyncio.Semaphore(20), 0

    async def send(self, *instructions, signers=()):
        async with self._slots:
            await self._sender.run(instructions, ADMIN, *signers, units=1_000_000)

    async def approve(self, agent_key, fee_payer):
        declared = declarations(BURNS_IF_RICH)
        terms = terms_for(declared, binary=STARTER.binary, source=b"s" * 32, builder=DEV, builder_bps=0)
        await self.send(
            admin.initialize(PROGRAM, authority=DEV, roles=Roles(DEV, fee_payer, DEV), agent=agent_key),
            admin.approve(PROGRAM, admin=DEV, script=STARTER.id, terms=terms),
            pay(fee_payer, 100 * SOL),
        )
        forms = declared.agent.normal_form(), declared.rules.normal_form()
        await self._database.write(agents.add, agents.Declared(str(STARTER.id), "test", *forms))

    async def launch(self, pot):
        mint = (key := Keypair()).pubkey()
        plan = plan_launch(
            PROGRAM, launcher=DEV, mint=mint, script=STARTER.id, payee=DEV, pot_bps=7500,
            name="Test", symbol="TEST", uri="",
        )  # fmt: skip
        await self.send(*plan.launch, signers=[key])
        await self.send(*plan.create, signers=[key])
        await self.send(*plan.open, tokens.create_ata(DEV, DEV, mint, TOKEN_2022_PROGRAM))
        await self.send(pay(coin_addresses(PROGRAM, mint).pot, pot))
        coin = Coin(str(mint), "Test", "TEST", str(DEV), 0, script=str(STARTER.id))
        await self._database.write(coins.add, coin)
        self.mints.append(mint)
        return mint

    async def trade_all(self):
        """A trade is what wakes a coin's agent."""
        self._trades += 1
        amounts = {"lamports": SOL // 100 + self._trades, "min_tokens": 1}
        buys = [curve.spend(CURVE_SETTINGS, mint, DEV, TOKEN_2022_PROGRAM, **amounts) for mint in self.mints]
        await asyncio.gather(*(self.send(*buys[at : at + 2]) for at in range(0, len(buys), 2)))


def pay(to, lamports):
    return transfer({"from_pubkey": DEV, "to_pubkey": to, "lamports": lamports})


class Process:
    def __init__(self, process):
        self.process, self.log, self.heard = process, "", []

    async def start(self, stack: AsyncExitStack):
        reading = asyncio.create_task(self._read_log())
        stack.push_async_callback(self._end, reading)
        await eventually(lambda: "serving" in self.log or reading.done(), 120)
        self.url = re.search(r"serving (\S+)|$", self.log)[1]
        assert self.url, self.log
        self.http = await stack.enter_async_context(httpx.AsyncClient(base_url=self.url, timeout=None))
        self.client = await stack.enter_async_context(Client(self.url))
        stack.push_async_callback(_cancel, asyncio.create_task(self._listen()))

    async def sign_in(self):
        await sign_in(self.client, KeyWallet(ADMIN))

    async def _read_log(self):
        async for line in self.process.stdout:
            self.log += line.decode()

    async def _listen(self):
        """On one connection: it never resumes, so what the keeper leaves out stays out."""
        with suppress(httpx.TransportError):
            async with self.http.stream("GET", "/events?after=0") as stream:
                async for line in stream.aiter_lines():
                    if line.startswith("id:"):
                        self.heard.append(int(line[3:]))

    async def _end(self, reading):
        with suppress(ProcessLookupError):
            self.process.send_signal(signal.SIGKILL)
        await self.process.wait()
        await reading
        print(*(line for line in self.log.splitlines() if str(Unavailable()) not in line), sep="\n")


async def _cancel(task):
    task.cancel()
    await asyncio.wait([task])


async def leader_among(keepers, database):
    async def found():
        leader = await database.read(leases.leader)
        return next((each for each in keepers if leader and leader.address == each.url), None)

    return await eventually(found, 60)
