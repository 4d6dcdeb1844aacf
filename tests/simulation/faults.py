"""The faults, and the schedule of them that a seed stands for."""

import asyncio
import random
from contextvars import Context
from dataclasses import replace
from operator import methodcaller

from solders.instruction import Instruction

from tailkeeper_sdk.bundled import STARTER
from tailkeeper_sdk.companion import admin
from tailkeeper_sdk.companion.accounts import Approval
from tailkeeper_sdk.companion.addresses import approval_address, treasury_address
from tailkeeper_sdk.companion.step import step
from tailkeeper_sdk.localnet.genesis import ADMIN, local_key
from tailkeeper_sdk.pump.addresses import GLOBAL
from tailkeeper_sdk.tail import Decide
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL as SOL
from tailkeeper_sdk.tokens import writable
from tests.simulation.peers import QUEUING
from tests.simulation.world import FEE_PAYER, MINT, PROGRAM, WHALE, agent_key, payment

# These last a while, and the node, the sockets, the disk, the model and the whale ask whether they are on.
SPELLS = (
    "outage", "slow node", "rate limit", "bare errors", "lost replies", "torn replies", "node behind",
    "cut logs", "drops", "late landings", "rollbacks", "front-running", "version 1", "wrong frames",
    "early frames", "longer curves", "other quotes", "bad metadata",
    "full disk", "slow model", "busy model", "babbling model",
)  # fmt: skip
_WRITES = (
    "insert decisions", "update decisions", "insert sends", "delete sends", "update companions",
    "insert calls", "insert trades", "update trades", "update wallets",
)  # fmt: skip
_SENDS = tuple(f"send {kind}" for kind in ("decide", "step", "buy", "sell", "transfer", "upkeep"))
POINTS = tuple(f"{when} {what}" for what in (*_WRITES, *_SENDS) for when in ("before", "after"))
SHUTDOWN_S = 5


class Faults:
    def __init__(self, seed, run):
        self._random = random.Random(f"faults {seed}")
        self._run, self._weather, self._world = run, run.weather, run.world
        self._traps = {}
        self._generation = 0
        self._deeds = {
            "crash": self._crash,
            "restart": self._restart,
            "closed sockets": self._close_sockets,
            "half-open sockets": self._silence_sockets,
            "skewed clock": self._skew,
            "empty fee payer": self._empty_the_payer,
            "revocation": self._revoke,
            "new agent key": self._replace_key,
            "stranger's steps": self._step,
            "largest seq": self._jump_seq,
            "new fee recipients": self._rotate_recipients,
            "graduation": lambda _: run.whale.graduate(MINT.pubkey()),
        }

    async def strike(self, seconds):
        """A seed draws on only some kinds, so that each comes often enough to meet the others."""
        rng, kinds = self._random, [*SPELLS, *self._deeds]
        chosen = [*rng.sample(kinds, rng.randint(3, 12)), "crash"]
        chosen += ["freeze"] * 3 if self._run.shared else []
        self._weather.trap = self._spring
        async with asyncio.TaskGroup() as group:
            for _ in range(rng.randint(10, 30)):
                lasts = rng.choice([5, 30, 90, 200, 400])
                group.create_task(self._spell(rng.choice(chosen), rng.uniform(0, seconds - lasts), lasts))
        self._weather.trap = None

    async def _spell(self, kind, delay, lasts):
        await asyncio.sleep(delay)
        if self._weather.spells[kind] and kind != "crash":
            return
        self._run.say(f"{kind}, for {lasts} s")
        self._weather.spells[kind] += 1
        if kind in self._deeds and kind != "crash":
            self._weather.struck[kind] += 1
        await (self._freeze if kind == "freeze" else self._deeds.get(kind, asyncio.sleep))(lasts)
        self._weather.spells[kind] -= 1

    async def _crash(self, _):
        for point in self._random.sample(POINTS, 2):
            self._traps[point] = "crash", lambda process: process.kill()

    async def _freeze(self, lasts):
        def freeze(process):
            process.freeze()
            asyncio.get_running_loop().call_later(lasts, process.thaw, context=Context())

        self._traps[self._random.choice([QUEUING, self._random.choice(POINTS)])] = "freeze", freeze

    def _spring(self, process, points):
        for point in points:
            if point in self._traps:
                kind, harm = self._traps.pop(point)
                self._run.say(f"{process.name}: a {kind} {point}")
                self._weather.struck[f"crash {point}" if kind == "crash" else kind] += 1
                harm(process)
                return

    async def _restart(self, _):
        for host in self._run.hosts:
            host.process.thaw()
            host.main.cancel()
            if (await asyncio.wait([host.main], timeout=SHUTDOWN_S))[1] and host.process.held is None:
                self._run.broke("it stops when told to", f"not within {SHUTDOWN_S} s")

    async def _close_sockets(self, lasts):
        for pipe in self._run.sockets.open:
            pipe.close()
        await asyncio.sleep(lasts)

    async def _silence_sockets(self, _):
        for pipe in self._run.sockets.open:
            pipe.go_silent()

    async def _skew(self, lasts):
        loop = asyncio.get_running_loop()
        loop.skew = self._random.choice([-1, 1]) * self._random.choice([3, 100, 3_600])
        self._run.say(f"the keeper's clock is {loop.skew:+} s out")
        await asyncio.sleep(lasts)
        loop.skew = 0

    async def _empty_the_payer(self, lasts):
        funds = self._world.balance(FEE_PAYER)
        assert self._world.send([payment(FEE_PAYER, ADMIN, funds)], ADMIN, FEE_PAYER)
        await asyncio.sleep(lasts)
        assert self._world.send([payment(ADMIN, FEE_PAYER, funds)], ADMIN)

    async def _revoke(self, lasts):
        for revoked, pause in ((True, lasts), (False, 0)):
            change = admin.set_revoked(PROGRAM, admin=ADMIN.pubkey(), script=STARTER.id, revoked=revoked)
            assert self._world.send([change], ADMIN)
            await asyncio.sleep(pause)

    async def _replace_key(self, lasts):
        """The keeper runs on with the old one for a while."""
        self._generation += 1
        key = agent_key(self._generation)
        assert self._world.send(
            [admin.replace_agent(PROGRAM, admin=ADMIN.pubkey(), agent=key.pubkey())], ADMIN
        )
        await asyncio.sleep(lasts)
        self._run.setup = replace(self._run.setup, agent_key=key)
        await self._restart(0)

    async def _jump_seq(self, _):
        key, until = agent_key(self._generation), self._world.tip.time + 300
        decide = Decide(
            option=1, size=1, until=until, seq=2**32 - 1, confidence=1, record_hash=bytes(32), bill=0
        )
        jump = decide.instruction(PROGRAM, script=STARTER.id, mint=MINT.pubkey(), agent=key.pubkey())
        if self._world.send([jump], WHALE, key):
            self._run.broke("the programs refuse what they must", "a decision took the largest seq")

    async def _rotate_recipients(self, _):
        for old in self._world.curve_settings.buyback_recipients:
            new = local_key(f"after {old}").pubkey()
            self._world.airdrop(new, SOL)
            self._world.seal()
            self._world.rewrite(GLOBAL, methodcaller("replace", bytes(old), bytes(new)))

    async def _step(self, lasts):
        """After each `decide`, ahead of the keeper: once with the bill going to the whale, and twice more."""
        world, whale, treasury = self._world, WHALE.pubkey(), treasury_address(PROGRAM)
        approval = Approval.from_bytes(world.account(approval_address(PROGRAM, STARTER.id)).data)
        honest = step(
            PROGRAM, sender=whale, mint=MINT.pubkey(), approval=approval, venue=world.curve_settings
        )
        accounts = [writable(whale) if each.pubkey == treasury else each for each in honest.accounts]
        dodging = Instruction(PROGRAM, honest.data, accounts)

        def step_first():
            if world.send([dodging], WHALE):
                self._run.broke("the programs refuse what they must", "a step went without the treasury")
            for _ in range(2):
                world.send([honest], WHALE)

        def pounce(landed):
            if landed.keys[0] == FEE_PAYER.pubkey() and STARTER.id in landed.keys:
                asyncio.get_running_loop().call_later(0.01, step_first)

        self._world.on_landed.append(pounce)
        await asyncio.sleep(lasts)
        self._world.on_landed.remove(pounce)
