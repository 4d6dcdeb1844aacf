"""The checks that need only the log: its order, hashes, signatures and cadence, and each decision."""

from collections import Counter
from typing import NamedTuple

import msgspec
from msgspec import Struct

from tailkeeper_sdk.decisions.record import (
    RULES_MODEL,
    Decision,
    Declaration,
    Entry,
    Gap,
    Record,
    decide_for,
    digest,
    is_signed,
)
from tailkeeper_sdk.decisions.verdict import Reason
from tailkeeper_sdk.declarations.agent import Agent
from tailkeeper_sdk.declarations.catalog import FactName
from tailkeeper_sdk.declarations.json_text import Invalid
from tailkeeper_sdk.declarations.rules import Rules
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.tail import Decide
from tailkeeper_sdk.verify.judging import Judge
from tailkeeper_sdk.verify.report import Report

_decode = msgspec.json.Decoder(Entry).decode
# A stranger's file is given up on when this many of its lines, from the first, are no records.
_PATIENCE_LINES = 20


class Logged(NamedTuple):
    """An action, as the log has it."""

    place: int
    key: str
    slot: int
    time: int
    decide: Decide


class Claim(NamedTuple):
    """What a decision says was true."""

    place: int
    slot: int
    time: int
    facts: dict[FactName, dict[str, int] | None]


class Tenure(Struct):
    """An unbroken run of records under one key."""

    key: str
    first: Record
    last: Record


class LogCheck:
    def __init__(self, report: Report, *, keep_claims: bool = False) -> None:
        self.first: Record | None = None
        self.last: Record | None = None
        self.declared: tuple[bytes | None, bytes | None] | None = None
        """The hashes of record 0's agent.json and rules.json."""
        self.actions: dict[bytes, Logged] = {}
        self.tenures: list[Tenure] = []
        self.claims: list[Claim] = []
        self.models: Counter[str] = Counter()
        """How many answers each model is said to have given."""
        self.failures = 0
        """Holds that blame a model."""
        self.uncounted: list[int] = []
        """Holds for an unknown fact that show none, as when a script's holders could not be listed."""
        self._keep_claims = keep_claims
        self._report = report
        self._judge: Judge | None = None
        self._next = 0
        self._previous: str | None = None
        self._readable = True
        self._seq = 0
        self._decided: Decision | None = None

    @property
    def facts(self) -> list[FactName]:
        return list(self._judge.agent.state) if self._judge else []

    def feed(self, number: int, line: bytes) -> None:
        try:
            entry = _decode(line)
            hashed = digest(entry.record)
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            self._unreadable(number, error)
            return
        record = entry.record
        self.first = self.first or record
        self._report.records += 1
        for fault in (self._misplaced(record), self._unsealed(entry, hashed), self._unsound(record)):
            if fault:
                self._report.mismatch(record.index, fault)
        self._note(record, hashed)
        self.last, self._next, self._previous, self._readable = record, record.index + 1, entry.hash, True

    def finish(self) -> None:
        self._report.by_rules = self._judge.by_rules if self._judge else 0
        if self.first is None:
            if self._next:
                self._give_up()
            self._report.mismatch(0, "is missing: the log is empty")

    def _unreadable(self, number: int, error: Exception) -> None:
        self._report.mismatch(self._next, f"line {number} is not a record: {str(error)[:200]}")
        self._next, self._readable = self._next + 1, False
        if self.first is None and self._next >= _PATIENCE_LINES:
            self._give_up()

    def _give_up(self) -> None:
        cause = self._report.mismatches[0].message
        self._report.mismatches, self._report.mismatch_count = [], 0
        raise BadInput(f"this is no decision log that this release can read: {cause}")

    def _misplaced(self, record: Record) -> str | None:
        assert self.first
        if record.index != self._next:
            self._report.mismatch(
                self._next, f"is missing or out of order: record {record.index} is in its place"
            )
        elif self._readable and record.previous != self._previous:
            return "does not hold the hash of the record before it"
        if (record.mint, record.cluster, record.program) != (
            self._report.mint,
            self.first.cluster,
            self.first.program,
        ):
            return "is about another coin, cluster or companion program"
        if isinstance(record, Declaration) != (record.index == 0):
            return "the declaration must be record 0, and only that"
        return None

    @staticmethod
    def _unsealed(entry: Entry, hashed: bytes) -> str | None:
        if hashed.hex() != entry.hash:
            return "was changed: it does not match its hash"
        return None if is_signed(hashed, entry.signature, entry.record.key) else "is not signed by its key"

    def _unsound(self, record: Record) -> str | None:
        if isinstance(record, Gap):
            return f"is a gap: the keeper found decision {record.seq} on chain, and has no record of it"
        if isinstance(record, Declaration):
            return None if self.declared else self._declare(record)
        if not isinstance(record, Decision) or self.declared is None:
            return None
        return self._judge.fault(record) if self._judge else "decides for a script that has no agent.json"

    def _declare(self, record: Declaration) -> str | None:
        try:
            agent = None if record.agent is None else Agent.from_value(record.agent)
            rules = None if record.rules is None else Rules.from_value(record.rules)
        except Invalid as refusal:
            return f"holds an invalid {str(refusal).splitlines()[0]}"
        if rules and (agent is None or rules.misfits(agent)):
            return "holds a rules.json that does not fit its agent.json"
        self._judge = Judge(agent, rules) if agent else None
        self.declared = agent.digest() if agent else None, rules.digest() if rules else None
        return None

    def _note(self, record: Record, hashed: bytes) -> None:
        if self.tenures and self.tenures[-1].key == record.key:
            self.tenures[-1].last = record
        else:
            self.tenures.append(Tenure(record.key, record, record))
            self._seq = 0
        if self.last and record.index > self.last.index and record.slot < self.last.slot:
            self._report.mismatch(record.index, "is from an earlier slot than the record before it")
        if isinstance(record, Decision):
            self._keep_time(record)
            self._tally(record)
        if decide := decide_for(record, hashed):
            if decide.seq <= self._seq:
                self._report.mismatch(record.index, f"has seq {decide.seq}, after {self._seq}")
            self._seq = decide.seq
            self._report.actions += 1
            self.actions[hashed] = Logged(record.index, record.key, record.slot, record.time, decide)

    def _keep_time(self, record: Decision) -> None:
        before, self._decided = self._decided, record
        if not (self._judge and before and before.index < record.index):
            return
        if record.time < before.time + self._judge.agent.cadence.min_secs:
            self._report.mismatch(
                record.index, f"follows record {before.index} sooner than its cadence allows"
            )

    def _tally(self, record: Decision) -> None:
        self._report.decisions += 1
        if record.probabilities is None:
            self.failures += record.outcome.reason not in (Reason.UNKNOWN_FACT, Reason.NO_MODEL)
            if record.outcome.reason is Reason.UNKNOWN_FACT and None not in record.state.values():
                self.uncounted.append(record.index)
        elif record.model != RULES_MODEL:
            self.models[record.model or "unnamed"] += 1
        if self._keep_claims:
            facts = {name: fact.numbers if fact else None for name, fact in record.state.items()}
            self.claims.append(Claim(record.index, record.slot, record.time, facts))
