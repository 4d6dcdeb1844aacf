"""Tries a binary with every decision that it could meet, each on the same coin and the same pot."""

import hashlib
from collections.abc import Iterator
from itertools import product
from typing import get_args

from msgspec.structs import asdict

from tailkeeper.building.bench import AGENT, STRANGER, Bench, CannotLaunch, Subject
from tailkeeper.building.costs import PLAIN_BILL
from tailkeeper.building.evidence import Case, Evidence, Finding, Trial, Venue
from tailkeeper.building.findings import findings
from tailkeeper.building.ledger import Sent
from tailkeeper_sdk.declarations.agent import HOLD
from tailkeeper_sdk.localnet.genesis import CURVE_SETTINGS
from tailkeeper_sdk.pump import curve
from tailkeeper_sdk.pump.addresses import curve_address
from tailkeeper_sdk.pump.maths import INITIAL_REAL_TOKENS, TOKEN_UNIT
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL, TOKEN_2022_PROGRAM

# A pot so small that the caps bind before the market's depth does.
POT_LAMPORTS = LAMPORTS_PER_SOL
POT_TOKENS = 1_000_000 * TOKEN_UNIT

_CODES = range(16)
_LIFE_S = 120
_BOUGHT_BY_HOLDERS = INITIAL_REAL_TOKENS // 2
_MOST_REPEATS = 60


def gather(subject: Subject) -> Evidence:
    digest = hashlib.sha256(subject.binary).hexdigest()
    try:
        capped, uncapped = _Course(subject, uncapped=False), _Course(subject, uncapped=True)
    except CannotLaunch as error:
        message = f"No coin can be launched with it: {error.refusal.name}: {error.refusal.message}."
        return Evidence(digest, error.refusal, [], [Finding("cannot_launch", None, message)])
    trials: list[Trial] = []
    for venue in get_args(Venue):
        if venue == "pool":
            capped.graduate()
            uncapped.graduate()
        trials += [*capped.every_code(), *capped.every_mishap(), *uncapped.every_option_repeated()]
    return Evidence(digest, None, trials, findings(subject.declarations, trials))


class _Course:
    def __init__(self, subject: Subject, *, uncapped: bool) -> None:
        agent = subject.declarations.agent
        self._actions = [option.code for option in agent.options if option.code != HOLD] if agent else []
        self._declared = [HOLD, *self._actions] if agent else []
        self._largest = len(agent.sizes) - 1 if agent and agent.sizes else 0
        self._bench = bench = Bench(subject, uncapped=uncapped)
        self._ledger = bench.ledger
        self._fill_pot()
        terms = bench.approval.terms
        count = max(terms.holders_per_step, 1)
        for _ in range(count):
            self._traders_buy(_BOUGHT_BY_HOLDERS // count)
        held = self._ledger.token_accounts(bench.mint)
        others = (curve_address(bench.mint), bench.at.pot)
        large = [
            key
            for key, each in held.items()
            if each.owner not in others and each.amount >= terms.holder_min_balance
        ]
        self._holders = sorted(large, key=bytes)[: terms.holders_per_step]

    def _fill_pot(self) -> None:
        mint, pot = self._bench.mint, self._bench.at.pot
        rent = self._ledger.lamports(pot)
        self._ledger.airdrop(pot, POT_LAMPORTS)
        buy = curve.buy(
            CURVE_SETTINGS, mint, pot, TOKEN_2022_PROGRAM, tokens=POT_TOKENS, max_lamports=POT_LAMPORTS
        )
        self._ledger.attempt([buy], pot, ())
        self._ledger.airdrop(pot, rent + POT_LAMPORTS - self._ledger.lamports(pot))

    def _traders_buy(self, tokens: int) -> None:
        traders, mint = self._bench.traders, self._bench.mint
        reserves = traders.reserves(mint)
        assert reserves
        traders.trade(mint, reserves, tokens)

    def graduate(self) -> None:
        self._traders_buy(INITIAL_REAL_TOKENS)

    def every_code(self) -> Iterator[Trial]:
        """At every declared size, and at the first that is not."""
        for code, size in product(_CODES, range(self._largest + 2)):
            declared = code in self._declared and size <= self._largest
            with self._ledger.undone():
                trial = self._act("option" if declared else "unknown", code, size)
            if declared and code != HOLD and not trial.deeds.moved:
                trial = self._after_another(code, size) or trial
            yield trial

    def _after_another(self, code: int, size: int) -> Trial | None:
        """A script with a memory may act only after something else, as one that sells what it bought."""
        for first in self._actions:
            with self._ledger.undone():
                self._act("option", first, self._largest)
                trial = self._act("option", code, size, after=first)
            if trial.deeds.moved:
                return trial
        return None

    def every_mishap(self) -> Iterator[Trial]:
        """Each must end in a hold."""
        with self._ledger.undone():
            missing = self._step("missing", HOLD, 0, None)
        yield missing
        cases: tuple[Case, ...] = ("late", "void", "spent", "replayed", "stranger")
        for case, code in product(cases, self._actions):
            with self._ledger.undone():
                trial = self._mishap(case, code)
            if trial:
                yield trial

    def _mishap(self, case: Case, code: int) -> Trial | None:
        bench, ledger = self._bench, self._ledger
        decision = bench.decision(code, self._largest, until=ledger.now + _LIFE_S, bill=PLAIN_BILL)
        if case == "late":
            ledger.move_to(decision.until + 1)
        decided = bench.decide(decision, STRANGER if case == "stranger" else AGENT)
        if case == "void":
            ledger.move_to(decision.until + 1)
        if case in ("spent", "replayed") and bench.step(self._holders)[0].refusal:
            return None
        if case == "replayed":
            decided = bench.decide(decision)
        return self._step(case, code, self._largest, decided)

    def every_option_repeated(self) -> Iterator[Trial]:
        """Of each, the first step that passes keeper.json's caps, or else the last that moves anything."""
        for code in self._actions:
            with self._ledger.undone():
                trial = self._act("uncapped", code, self._largest)
                for _ in range(_MOST_REPEATS):
                    if not trial.fall.within(trial.allowance):
                        break
                    following = self._act("uncapped", code, self._largest)
                    if not following.deeds.moved:
                        break
                    trial = following
            yield trial

    def _act(self, case: Case, code: int, size: int, after: int | None = None) -> Trial:
        # With no caps of the companion's, a bill would be paid in full from an allowance that is used up.
        bill = 0 if case == "uncapped" else PLAIN_BILL
        decision = self._bench.decision(code, size, until=self._ledger.now + _LIFE_S, bill=bill)
        return self._step(case, code, size, self._bench.decide(decision), after)

    def _step(
        self, case: Case, code: int, size: int, decided: Sent | None, after: int | None = None
    ) -> Trial:
        stepped, _ = self._bench.step(self._holders)
        return Trial(
            **asdict(stepped),
            case=case,
            venue="pool" if self._bench.graduated else "curve",
            option=code,
            size=size,
            after=after,
            decide_refusal=decided.refusal if decided else None,
            decide_units=decided.units if decided else None,
        )
