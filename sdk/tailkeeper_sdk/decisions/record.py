"""The decision record: hashed as RFC 8785 JSON, chained to the one before it, and signed."""

import hashlib
from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated, Any, Literal

import msgspec
import rfc8785
from msgspec import Meta, Struct
from solders.keypair import Keypair
from solders.pubkey import Pubkey
from solders.signature import Signature

from tailkeeper_sdk.decisions.verdict import Outcome, Probabilities
from tailkeeper_sdk.declarations.catalog import FactName
from tailkeeper_sdk.tail import Decide

# No transaction starts with 0xFF, so this signature can never be one's.
SIGNING_PREFIX = b"\xfftailkeeper decision record\x00"
RULES_MODEL = "rules.json"

Count = Annotated[int, Meta(ge=0, le=2**53 - 1)]


class Fact(Struct, frozen=True, forbid_unknown_fields=True):
    numbers: dict[str, int]
    words: str


State = dict[FactName, Fact | None]
"""The declared facts; None for one that is unknown."""


def numbers_of(state: Mapping[FactName, Fact | None]) -> dict[str, int]:
    """Keyed as rules.json names them."""
    return {
        f"{name}.{key}": value for name, fact in state.items() if fact for key, value in fact.numbers.items()
    }


class Action(Struct, frozen=True, forbid_unknown_fields=True):
    seq: Count
    until: Count
    bill: Count


class Usage(Struct, frozen=True, forbid_unknown_fields=True, rename="camel"):
    """Of the model, whether or not it gave an answer."""

    latency_ms: Count
    tokens: Count
    cost: Count | None
    """Lamports. None where the operator has set no price."""


class _Record(Struct, frozen=True, forbid_unknown_fields=True, tag_field="kind"):
    version: Literal[1]
    cluster: str
    """Its genesis hash."""
    program: str
    """The companion program."""
    mint: str
    index: Count
    previous: str | None
    key: str
    slot: Count
    time: Count
    """The chain's, at `slot`, when the facts were read."""


class Declaration(_Record, frozen=True, tag="declaration"):
    """Record 0: the normal forms of the approved files."""

    agent: dict[str, Any] | None
    rules: dict[str, Any] | None


class Decision(_Record, frozen=True, tag="decision"):
    """One question to the model, and what came of it."""

    state: State
    model: str | None
    probabilities: Probabilities | None
    outcome: Outcome
    action: Action | None
    usage: Usage | None = None
    """None where rules.json answered, or nothing was asked."""


class Rest(StrEnum):
    NO_TRADES = "no_trades"
    SMALL_POT = "small_pot"
    CAPPED = "capped"
    REVOKED = "revoked"
    RETIRED = "retired"


class Sleep(_Record, frozen=True, tag="sleep"):
    """Nothing is decided from here until the cause ends."""

    reason: Rest


class Gap(_Record, frozen=True, tag="gap"):
    """The chain holds a decision that this log lacks."""

    seq: Count
    missing: str
    """The hash of the lost record."""


Record = Declaration | Decision | Sleep | Gap
Status = Literal["sending", "standing", "spent", "expired", "lost"]


class Entry(Struct, forbid_unknown_fields=True):
    """A line of `decisions.jsonl`. The fields after `signature` came later, and nothing signs them."""

    record: Record
    hash: str
    signature: str
    status: Status | None = None
    """Of an action. `lost`: its `decide` never landed. `expired`: it landed, and no step spent it in time."""
    decide: str | None = None
    step: str | None = None
    journal: str | None = None
    narrator: str | None = None
    """The model that wrote `journal`. None for the step's own sentence."""


_sorted_json = msgspec.json.Encoder(order="sorted").encode


def canonical(record: Record) -> bytes:
    if isinstance(record, Declaration):
        return rfc8785.dumps(msgspec.to_builtins(record))
    # The other kinds have no fractions and only ASCII keys, for which sorted JSON is RFC 8785.
    return _sorted_json(record)


def digest(record: Record) -> bytes:
    return hashlib.sha256(canonical(record)).digest()


def seal(record: Record, key: Keypair) -> Entry:
    hashed = digest(record)
    return Entry(record, hashed.hex(), str(key.sign_message(SIGNING_PREFIX + hashed)))


def is_signed(hashed: bytes, signature: str, key: str) -> bool:
    try:
        return Signature.from_string(signature).verify(Pubkey.from_string(key), SIGNING_PREFIX + hashed)
    except ValueError:
        return False


def decide_for(record: Record, hashed: bytes) -> Decide | None:
    """The one `decide` that the record with that hash allows. None unless it is an action."""
    if not isinstance(record, Decision) or record.action is None:
        return None
    outcome, action = record.outcome, record.action
    return Decide(
        outcome.option,
        outcome.size,
        action.until,
        action.seq,
        outcome.confidence_bps or 0,
        hashed,
        action.bill,
    )
