from pathlib import Path

import msgspec
import rfc8785
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from solders.keypair import Keypair

from tailkeeper_sdk.decisions.record import (
    Action,
    Decision,
    Entry,
    Fact,
    Rest,
    canonical,
    digest,
    is_signed,
    seal,
)
from tailkeeper_sdk.decisions.verdict import Outcome, Probabilities, Reason
from tailkeeper_sdk.schemas import schemas

KEY = Keypair.from_seed(bytes(32))
SCHEMA = Draft202012Validator(schemas()["decision.schema.json"])
NAMES = st.from_regex(r"[a-z][a-zA-Z0-9_]{0,5}", fullmatch=True)
NUMBERS = st.dictionaries(NAMES, st.integers(-(2**53) + 1, 2**53 - 1), max_size=4)


def decision(numbers, words):
    return Decision(
        version=1, cluster="c", program="p", mint="m", index=1, previous="00", slot=2, time=3,
        key=str(KEY.pubkey()),
        state={"pot": Fact(numbers, words), "dip": None},
        model=words,
        probabilities=Probabilities(numbers, [], {}),
        outcome=Outcome(1, 0, 9000, Reason.ACT),
        action=Action(1, 2, 3),
    )  # fmt: skip


@given(NUMBERS, st.text())
def test_a_record_is_rfc_8785_json_and_survives_a_line_of_the_log(numbers, words):
    record = decision(numbers, words)
    assert canonical(record) == rfc8785.dumps(msgspec.to_builtins(record))
    line = msgspec.json.encode(seal(record, KEY))
    SCHEMA.validate(msgspec.json.decode(line))
    entry = msgspec.json.decode(line, type=Entry)
    assert is_signed(digest(entry.record), entry.signature, record.key)


def test_a_signature_holds_for_one_record_one_key_and_one_purpose():
    record = decision({}, "")
    hashed, signature = digest(record), seal(record, KEY).signature
    assert not is_signed(digest(decision({}, "x")), signature, record.key)
    assert not is_signed(hashed, signature, str(Keypair().pubkey()))
    assert not is_signed(hashed, str(KEY.sign_message(hashed)), record.key)
    assert not is_signed(hashed, "not base58!", record.key)


def test_the_verifiers_guide_names_every_reason():
    guide = (Path(__file__).parents[2] / "docs" / "verifiers.md").read_text()
    assert [reason for reason in (*Reason, *Rest) if f"`{reason}`" not in guide] == []
