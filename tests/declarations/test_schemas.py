import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from tailkeeper_sdk.declarations.json_text import Invalid
from tailkeeper_sdk.declarations.project import KINDS, read_path
from tailkeeper_sdk.schemas import schemas
from tests.declarations.samples import ROOT, changed, starter

FOLDER = ROOT / "agent-schemas"
VALIDATORS = {name: Draft202012Validator(schema) for name, schema in schemas().items()}
# Rules that compare two fields, which a schema cannot say.
BEYOND_A_SCHEMA = (
    "repeats options",
    "repeats gates",
    "must be above",
    "must not be above",
    "never be true",
    "needs min",
)


def test_the_published_schemas_are_the_sdks():
    assert {path.name: json.loads(path.read_text()) for path in FOLDER.glob("*.schema.json")} == schemas()


@pytest.mark.parametrize("kind", KINDS)
def test_the_examples_pass_both(kind):
    example = FOLDER / "examples" / kind.filename
    VALIDATORS[kind.filename.replace(".json", ".schema.json")].validate(json.loads(example.read_text()))
    assert kind.read(example) in read_path(FOLDER / "examples")


def places(value, *at):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield (*at, key)
        if isinstance(item, dict | list):
            yield from places(item, *at, key)


VALUES = st.one_of(
    st.sampled_from(
        [None, True, [], {}, "hold", "pot", "step", "A", 0.5, 0.49, 1.5, 10_001, 86_401, ["pot", "pot"]]
    ),
    st.integers(-1, 17),
    st.sampled_from([0, 1, 19, 20, 24, 25, 60, 61, 200, 201, 1001]).map(lambda length: "x" * length),
)


@settings(max_examples=600)
@given(st.sampled_from(KINDS), st.data())
def test_the_sdk_and_the_schema_agree(kind, data):
    good = starter(kind.filename)
    value = changed(good, data.draw(st.sampled_from([*places(good), ("extra",)])), data.draw(VALUES))
    try:
        kind.from_value(value)
        faults = []
    except Invalid as refusal:
        faults = [
            fault for fault in refusal.faults if not any(rule in fault.message for rule in BEYOND_A_SCHEMA)
        ]
    assert VALIDATORS[kind.filename.replace(".json", ".schema.json")].is_valid(value) == (not faults)
