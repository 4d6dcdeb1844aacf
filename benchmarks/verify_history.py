"""A long-lived companion for `verify` to check: its log, and a local chain that ran each `decide` and step.

The records' facts are made up, and the starter's rules.json answers them. It is made once, and cached.
"""

import hashlib
import random
import shutil
from pathlib import Path
from typing import NamedTuple

import msgspec
import platformdirs
from solders.compute_budget import set_compute_unit_limit
from solders.instruction import Instruction
from solders.keypair import Keypair
from solders.pubkey import Pubkey

from tailkeeper.companions.facts import Situation, Trading, state_of
from tailkeeper.companions.history import Window
from tailkeeper_sdk import tokens
from tailkeeper_sdk.approval import terms_for
from tailkeeper_sdk.bundled import COMPANION, STARTER
from tailkeeper_sdk.clock import ScaledClock
from tailkeeper_sdk.companion import admin
from tailkeeper_sdk.companion.accounts import Approval, Roles
from tailkeeper_sdk.companion.addresses import approval_address, coin_addresses
from tailkeeper_sdk.companion.launch import plan_launch
from tailkeeper_sdk.companion.step import step
from tailkeeper_sdk.decisions import record as records
from tailkeeper_sdk.decisions.record import Action, Decision, Declaration, Entry, State
from tailkeeper_sdk.decisions.verdict import Reason, judge, normalise
from tailkeeper_sdk.declarations.agent import Agent
from tailkeeper_sdk.declarations.project import Declarations
from tailkeeper_sdk.localnet.bank import Program
from tailkeeper_sdk.localnet.chain import Chain
from tailkeeper_sdk.localnet.genesis import ADMIN, CURVE_SETTINGS, POOL_SETTINGS, local_key
from tailkeeper_sdk.localnet.store import open_store
from tailkeeper_sdk.pump import curve
from tailkeeper_sdk.pump.accounts import Curve
from tailkeeper_sdk.pump.addresses import curve_address
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL as SOL
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM

RECORDS_PER_ACTION = 10
_AGENT, _MINT = local_key("benchmark agent"), local_key("benchmark mint")
MINT, _PAYER = _MINT.pubkey(), ADMIN.pubkey()


class History(NamedTuple):
    chain: Path
    log: Path


def history(length: int) -> History:
    """With that many records."""
    made_from = [
        COMPANION.binary,
        STARTER.binary,
        *(Path(name).read_bytes() for name in (__file__, records.__file__)),
    ]
    cache = platformdirs.user_cache_path("tailkeeper") / "benchmarks" / f"verify-{length}"
    folder = cache / hashlib.sha256(b"".join(made_from)).hexdigest()[:12]
    made = History(folder / "chain", folder / "decisions.jsonl")
    if not made.log.exists():
        shutil.rmtree(cache, ignore_errors=True)
        programs = {COMPANION.id: Program(COMPANION.binary, _PAYER), STARTER.id: Program(STARTER.binary)}
        with open_store(made.chain) as store, (folder / "unfinished").open("wb") as log:
            life = _Life(Chain(store, programs, speed=1, blockhash_life_s=60, keep_slots=None))
            log.writelines(msgspec.json.encode(life.next_entry()) + b"\n" for _ in range(length))
        (folder / "unfinished").rename(made.log)
    return made


class _Life:
    def __init__(self, chain: Chain) -> None:
        self._chain, self._declared = chain, Declarations.read(STARTER.source)
        self._random, self._time, self._seq = random.Random(1), chain.tip.time, 0
        self._last: Entry | None = None
        self._launch()
        approval = Approval.from_bytes(self._data(approval_address(COMPANION.id, STARTER.id)))
        self._step = step(COMPANION.id, sender=_PAYER, mint=MINT, approval=approval, venue=POOL_SETTINGS)

    def _data(self, address: Pubkey) -> bytes:
        account = self._chain.account(address)
        assert account
        return account.data

    def _send(self, *instructions: Instruction, signer: Keypair | None = None) -> None:
        self._chain.clock = ScaledClock(self._time, 1)
        signers = [ADMIN, signer] if signer else [ADMIN]
        landed = self._chain.run([set_compute_unit_limit(1_000_000), *instructions], _PAYER, signers)
        assert landed
        assert not landed.outcome.err, landed.outcome.logs
        self._chain.seal()

    def _launch(self) -> None:
        """Graduated, because a curve would not outlast so many buys."""
        program, roles = COMPANION.id, Roles(_PAYER, _PAYER, _PAYER)
        terms = terms_for(
            self._declared, binary=STARTER.binary, source=bytes(32), builder=_PAYER, builder_bps=1000
        )
        self._send(
            admin.initialize(program, authority=_PAYER, roles=roles, agent=_AGENT.pubkey()),
            admin.approve(program, admin=_PAYER, script=STARTER.id, terms=terms),
        )
        plan = plan_launch(
            program, launcher=_PAYER, mint=MINT, script=STARTER.id, payee=_PAYER, pot_bps=7500,
            name="Long", symbol="LONG", uri="",
        )  # fmt: skip
        self._send(*plan.launch, signer=_MINT)
        self._send(*plan.create, signer=_MINT)
        self._send(*plan.open, tokens.create_ata(_PAYER, _PAYER, MINT, TOKEN_2022_PROGRAM))
        whole = Curve.from_bytes(self._data(curve_address(MINT))).real_tokens
        self._send(
            curve.buy(CURVE_SETTINGS, MINT, _PAYER, TOKEN_2022_PROGRAM, tokens=whole, max_lamports=100 * SOL)
        )
        self._send(curve.migrate(CURVE_SETTINGS, MINT, _PAYER, TOKEN_2022_PROGRAM))
        self._chain.airdrop(coin_addresses(program, MINT).pot, 100_000 * SOL)
        self._chain.seal()

    def next_entry(self) -> Entry:
        _, agent, rules = self._declared
        assert agent
        assert rules
        self._time += agent.cadence.min_secs
        index, previous = (self._last.record.index + 1, self._last.hash) if self._last else (0, None)
        where = str(self._chain.genesis), str(COMPANION.id), str(MINT)
        head = 1, *where, index, previous, str(_AGENT.pubkey()), self._chain.tip.slot, self._time
        record: records.Record
        if index == 0:
            record = Declaration(*head, agent.normal_form(), rules.normal_form())  # type: ignore[arg-type]
        else:
            state = self._facts(agent, dipped=index % RECORDS_PER_ACTION == 1)
            answer = normalise(agent, *rules.weights(agent, records.numbers_of(state)))
            outcome, action = judge(agent, answer), None
            if outcome.reason is Reason.ACT:
                self._seq += 1
                action = Action(self._seq, self._time + 60, 50_000)
            record = Decision(*head, state, records.RULES_MODEL, answer, outcome, action)  # type: ignore[arg-type]
        self._last = entry = records.seal(record, _AGENT)
        if decide := records.decide_for(record, bytes.fromhex(entry.hash)):
            deciding = decide.instruction(COMPANION.id, script=STARTER.id, mint=MINT, agent=_AGENT.pubkey())
            self._send(deciding, signer=_AGENT)
            self._send(self._step)
        return entry

    def _facts(self, agent: Agent, *, dipped: bool) -> State:
        between = self._random.randrange
        high = between(10**8, 10**9)
        price = high * (between(7100, 8400) if dipped else between(8600, 9400)) // 10_000
        hour, day = (Window(high, high, between(SOL, n * SOL), between(SOL, n * SOL), False) for n in (9, 99))
        trading = Trading(price, between(80 * SOL, 900 * SOL), True, hour, day)
        pot, spent = between(SOL, 99 * SOL), between(SOL)
        situation = Situation(trading, None, pot, 0, agent.option(1), between(300, 900), spent)
        return state_of(situation, agent.state)
