"""The companion keeper on a local chain of its own, with one coin and a trader."""

import json
from contextlib import asynccontextmanager, contextmanager

from solders.keypair import Keypair
from solders.system_program import transfer

from tailkeeper.companions.context import Context
from tailkeeper.companions.narrator import Narrator
from tailkeeper.companions.service import Companions
from tailkeeper.companions.settings import CompanionSettings
from tailkeeper.companions.snapshot import Reader
from tailkeeper.loops import Loops
from tailkeeper.models.service import Models
from tailkeeper.models.settings import ModelSettings
from tailkeeper.store import agents, coins, decisions
from tailkeeper.store.database import Database
from tailkeeper_sdk import tokens
from tailkeeper_sdk.approval import terms_for
from tailkeeper_sdk.bundled import COMPANION, STARTER
from tailkeeper_sdk.clock import ScaledClock
from tailkeeper_sdk.companion import admin
from tailkeeper_sdk.companion.accounts import Roles
from tailkeeper_sdk.companion.addresses import coin_addresses
from tailkeeper_sdk.companion.launch import plan_launch
from tailkeeper_sdk.decisions.record import Decision
from tailkeeper_sdk.declarations.keeper import StepNeeds
from tailkeeper_sdk.declarations.project import Declarations
from tailkeeper_sdk.declarations.rules import Rules
from tailkeeper_sdk.localnet.genesis import ADMIN, CURVE_SETTINGS, POOL_SETTINGS
from tailkeeper_sdk.pump import curve, swap
from tailkeeper_sdk.pump.accounts import Curve
from tailkeeper_sdk.pump.addresses import curve_address
from tailkeeper_sdk.replies.coins import Coin
from tailkeeper_sdk.rpc import HttpTransport, Rpc, Sender
from tailkeeper_sdk.sysvars import chain_time
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL as SOL
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM
from tailkeeper_sdk.verify import verify
from tests.declarations.samples import agent, starter
from tests.wire import eventually

PROGRAM, TRADER = COMPANION.id, ADMIN.pubkey()
ALWAYS_BURN = {
    "version": 1,
    "rules": [{"when": {}, "option": "burn"}],
    "gates": starter("rules.json")["gates"],
}
NEVER_ACT = ALWAYS_BURN | {"rules": [{"when": {}, "option": "hold"}]}


def declarations(rules=ALWAYS_BURN, needs=None, **fields):
    """The starter's, with other rules and fields."""
    step_needs = StepNeeds.from_value(starter("keeper.json") | (needs or {}))
    return Declarations(step_needs, agent(**fields), rules and Rules.from_value(rules))


class Meddler(HttpTransport):
    """`meddle(method, params, forward)` stands between the keeper and the chain, if it is set."""

    meddle = None

    async def post(self, body):
        async def forward():
            return await HttpTransport.post(self, body)

        request = json.loads(body)
        return await (
            self.meddle(request["method"], request["params"], forward) if self.meddle else forward()
        )


def rpc_error(code):
    return json.dumps({"error": {"code": code, "message": "no"}}).encode()


class Rig:
    def __init__(self, chain, folder, speed, rpc):
        self.chain, self.folder, self.speed, self.rpc = chain, folder, speed, rpc
        self.sender = Sender(rpc, poll_s=0.02)
        self.agent_key, self.fee_payer, self.payee = Keypair(), Keypair(), Keypair().pubkey()
        self.builder, self.payout = Keypair().pubkey(), Keypair().pubkey()
        self._mint_key = Keypair()
        self.mint = self._mint_key.pubkey()
        self.at = coin_addresses(PROGRAM, self.mint)
        self.graduated = False

    async def send(self, *instructions, signers=()):
        return await self.sender.run(instructions, ADMIN, *signers, units=1_000_000)

    async def pay(self, to, lamports):
        await self.send(transfer({"from_pubkey": TRADER, "to_pubkey": to, "lamports": lamports}))

    async def launch(self, declared, pot, script, source=b"s" * 32):
        self.script = script
        roles = Roles(TRADER, self.fee_payer.pubkey(), self.payout)
        terms = terms_for(
            declared, binary=script.binary, source=source, builder=self.builder, builder_bps=1000
        )
        await self.send(
            admin.initialize(PROGRAM, authority=TRADER, roles=roles, agent=self.agent_key.pubkey()),
            admin.approve(PROGRAM, admin=TRADER, script=script.id, terms=terms),
        )
        plan = plan_launch(
            PROGRAM, launcher=TRADER, mint=self.mint, script=script.id, payee=self.payee, pot_bps=7500,
            name="Test", symbol="TEST", uri="",
        )  # fmt: skip
        await self.send(*plan.launch, signers=[self._mint_key])
        await self.send(*plan.create, signers=[self._mint_key])
        await self.send(*plan.open, tokens.create_ata(TRADER, TRADER, self.mint, TOKEN_2022_PROGRAM))
        await self.pay(self.at.pot, pot)
        await self.pay(self.fee_payer.pubkey(), 10 * SOL)
        forms = [file and file.normal_form() for file in (declared.agent, declared.rules)]
        with Database.open(self.folder / "keeper.db") as database:
            await database.write(agents.add, agents.Declared(str(script.id), "test", *forms))
            await database.write(
                coins.add, Coin(str(self.mint), "Test", "TEST", "dev", 0, script=str(script.id))
            )

    @asynccontextmanager
    async def keeper(self, *, model=None, models=None, meddle=None, ws_url=None, **settings):
        """Leaving the block stops it wherever it is, as a crash would."""
        self.wire = Meddler(self.chain.url)
        self.wire.meddle = meddle
        clock = ScaledClock(await chain_time(self.rpc), self.speed)
        settings = CompanionSettings.load(**{"decision_life_s": 600, "sweep_min_sol": 1000} | settings)
        with Database.open(self.folder / "keeper.db") as self.database:
            async with (
                Rpc(self.wire, attempts=1) as rpc,
                Models(models or ModelSettings.load(), self.database) as asked,
                Loops(clock) as loops,
            ):
                narrator = (chat := asked.chat("journal")) and Narrator(chat, self.database, clock)
                sender, cluster = Sender(rpc, poll_s=0.02), await self.rpc.genesis_hash()
                context = Context(
                    self.database, clock, rpc, sender, settings, cluster,
                    PROGRAM, self.agent_key, self.fee_payer, model or asked.companion, narrator,
                )  # fmt: skip
                companions = Companions(context, loops, ws_url or self.chain.ws_url)
                await companions.start()
                yield companions
        self.database = None

    async def buy(self, lamports=SOL):
        venue, settings = (swap, POOL_SETTINGS) if self.graduated else (curve, CURVE_SETTINGS)
        spend = venue.spend(settings, self.mint, TRADER, TOKEN_2022_PROGRAM, lamports=lamports, min_tokens=1)
        return await self.send(*(tokens.wrap(TRADER, lamports) if self.graduated else ()), spend)

    async def sell(self, amount):
        return await self.send(
            curve.sell(CURVE_SETTINGS, self.mint, TRADER, TOKEN_2022_PROGRAM, tokens=amount, min_lamports=0)
        )

    async def buy_out(self):
        left = Curve.from_bytes((await self.rpc.account(curve_address(self.mint))).data).real_tokens
        await self.send(
            curve.buy(
                CURVE_SETTINGS, self.mint, TRADER, TOKEN_2022_PROGRAM, tokens=left, max_lamports=100 * SOL
            )
        )

    async def migrate(self):
        await self.send(curve.migrate(CURVE_SETTINGS, self.mint, TRADER, TOKEN_2022_PROGRAM))
        self.graduated = True

    async def snapshot(self):
        return await Reader(self.rpc, PROGRAM, self.mint, self.script.id).read()

    @contextmanager
    def _store(self):
        if self.database:
            yield self.database
        else:
            with Database.open(self.folder / "keeper.db") as database:
                yield database

    async def entries(self):
        with self._store() as database:
            return (await database.read(decisions.newest, str(self.mint), limit=10_000)).items[::-1]

    async def nth(self, number, wanted):
        """Waits for that many records which `wanted` takes, and gives the last of them."""

        async def found():
            return [entry for entry in await self.entries() if wanted(entry)][number - 1 : number]

        return (await eventually(found))[0]

    async def spent(self, number=1):
        return await self.nth(number, lambda entry: entry.status == "spent")

    async def decision(self, number=1):
        return (await self.nth(number, lambda entry: isinstance(entry.record, Decision))).record

    async def lines(self):
        with self._store() as database:
            return (await database.read(decisions.lines, str(self.mint), 0, 10_000)).splitlines()

    async def verify(self, lines=None, *, rpc=None, **options):
        path = self.folder / "decisions.jsonl"
        path.write_bytes(b"\n".join(await self.lines() if lines is None else lines))
        return await verify(rpc or self.rpc, self.mint, str(path), **options)


@asynccontextmanager
async def rigged(chain, folder, speed, declared, pot=10 * SOL, script=STARTER, **approved):
    async with Rpc.at(chain.url) as rpc:
        rig = Rig(chain, folder, speed, rpc)
        await rig.launch(declared, pot, script, **approved)
        rig.database = None
        yield rig
