import hashlib
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tailkeeper_sdk.declarations.agent import Agent
from tailkeeper_sdk.declarations.json_text import Fault, Invalid
from tailkeeper_sdk.declarations.keeper import StepNeeds
from tailkeeper_sdk.declarations.rules import Rules
from tests.declarations.samples import agent, changed, gates, options, starter


def faults(kind, content):
    with pytest.raises(Invalid) as refusal:
        kind.parse(content if isinstance(content, bytes) else json.dumps(content).encode())
    return refusal.value.faults


@pytest.mark.parametrize(
    ("path", "inside", "outside", "named"),
    [
        (["version"], 1, 2, "version"),
        (["version"], 1.0, True, "version"),
        (["instruction"], "x" * 20, "x" * 19 + "  ", "instruction"),
        (["instruction"], "é" * 1000, "x" * 1001, "instruction"),
        (["options"], options(2), options(1), "options"),
        (["options", 2, "code"], 15, 16, "options[2].code"),
        (["options", 2, "code"], 7, 1, "options[2].code"),
        (["options", 0, "name"], "hold", "wait", "options[0].name"),
        (["options", 1, "name"], "a" * 24, "a" * 25, "options[1].name"),
        (["options", 1, "name"], "a_1", "1a", "options[1].name"),
        (["options", 1, "name"], "a", "a\n", "options[1].name"),
        (["options", 2, "name"], "burn2", "burn", "options[2].name"),
        (["options", 1, "about"], "x" * 200, "x" * 201, "options[1].about"),
        (["options", 1, "about"], "x", " ", "options[1].about"),
        (["options", 1, "about"], "\U0001f525", "\ud83d", "options[1].about"),
        (["sizes"], ["a", "b"], ["a"], "sizes"),
        (["sizes"], ["a"] * 10, ["a"] * 11, "sizes"),
        (["sizes", 0], "x" * 60, "x" * 61, "sizes[0]"),
        (["nlg"], "x" * 300, "x" * 301, "nlg"),
        (["nlg"], None, "", "nlg"),
        (["gates"], gates(4), gates(5), "gates"),
        (["gates", 0, "max"], 0, -0.01, "gates[0].max"),
        (["gates", 0, "max"], 1, 1.01, "gates[0].max"),
        (["gates", 0, "ask"], "x" * 200, "x" * 201, "gates[0].ask"),
        (["state"], ["holders"], [], "state"),
        (["state"], ["pot", "dip"], ["pot", "pot"], "state[1]"),
        (["state", 0], "price", "Price", "state[0]"),
        (["confidence"], 0.5, 0.49, "confidence"),
        (["confidence"], 1, "1", "confidence"),
        (["cadence", "on"], "step", "hour", "cadence.on"),
        (["cadence", "minSecs"], 10, 9, "cadence.minSecs"),
        (["cadence", "minSecs"], 86_400, 86_401, "cadence.minSecs"),
    ],
)
def test_a_value_at_its_limit_passes_and_one_past_it_is_named(path, inside, outside, named):
    Agent.parse(json.dumps(changed(starter(), path, inside), ensure_ascii=False).encode())
    assert [fault.path for fault in faults(Agent, changed(starter(), path, outside))] == [named]


def test_sixteen_options_fit_and_seventeen_do_not():
    assert len(agent(options=options(16)).options) == 16
    assert "options" in [fault.path for fault in faults(Agent, starter() | {"options": options(17)})]


def test_every_fault_is_listed_even_where_one_could_hide_another():
    value = starter() | {"confidence": 2, "colour": "red"}
    value["options"][1] |= {"about": "", "name": "hold"}
    del value["cadence"]
    text = json.dumps(value).replace('"version": 1', '"version": 1, "version": 1')
    paths = [fault.path for fault in faults(Agent, text.encode())]
    assert paths == ["cadence", "colour", "confidence", "options[1].about", "options[1].name", "version"]


@pytest.mark.parametrize(
    ("raw", "line", "cause"),
    [
        (b'{\n"version": 1,\n}', 2, "a trailing comma"),
        (b'{"state": [\r\n"pot",\r\n\r\n]}', 2, "a trailing comma"),
        (b'{\n// why\n"version": 1}', 2, "a comment"),
        (b"```json\n{}\n```", 1, "a Markdown fence"),
        ("{\n\n\u201cversion\u201d: 1}".encode(), 3, "a quotation mark"),
        ('{\u00a0"version": 1}'.encode(), 1, "U+00A0"),
        (b'{"instruction": "one\ntwo"}', 1, "a line break"),
        (b'{\n"confidence": NaN}', 2, "NaN is not"),
        (b'{"version": 1', 1, "ends before"),
        (b'{\n"instruction": "caf\xe9"}', 2, "UTF-8"),
        (b"[" * 4000, 1, "nested more than"),
        (b" \n", 1, "empty"),
    ],
)
def test_bad_json_gets_its_line_and_its_cause(raw, line, cause):
    [fault] = faults(Agent, raw)
    assert fault.path == f"line {line}"
    assert cause in fault.message


def test_the_size_limit_counts_neither_crlf_nor_a_byte_order_mark():
    full = json.dumps(starter()).encode().ljust(4096, b"\n")
    assert Agent.parse(b"\xef\xbb\xbf" + full.replace(b"\n", b"\r\n")) == Agent.parse(full)
    assert faults(Agent, full + b" ") == [Fault("", "is over 4,096 bytes")]


def test_the_hash_is_of_the_canonical_json_of_the_normal_form():
    typed = """{"version": 1.0, "instruction": "  Hold\\tthe caf\\u00e9's  pot,\\n always. ", "sizes": null,
    "options": [{"code": 0, "name": "hold", "about": " a "}, {"name": "go", "code": 3, "about": "b"}],
    "state": ["pot"], "confidence": 1.0, "cadence": {"on": "step", "minSecs": 6e1}}"""
    canonical = (
        '{"cadence":{"minSecs":60,"on":"step"},"confidence":1,"instruction":"Hold the café\'s pot, always.",'
        '"options":[{"about":"a","code":0,"name":"hold"},{"about":"b","code":3,"name":"go"}],'
        '"state":["pot"],"version":1}'
    )
    assert Agent.parse(typed.encode()).digest() == hashlib.sha256(canonical.encode()).digest()


@given(st.sampled_from([Agent, StepNeeds, Rules]), st.data())
def test_a_damaged_file_is_read_or_refused_and_never_crashes(kind, data):
    text = json.dumps(starter(kind.filename))
    start = data.draw(st.integers(0, len(text)))
    damaged = (
        text[:start]
        + data.draw(st.text('{}[]",:0-e.\\ntu', max_size=4))
        + text[start + data.draw(st.integers(0, 9)) :]
    )
    with suppress(Invalid):
        parsed = kind.parse(damaged.encode())
        assert kind.from_value(parsed.normal_form()).digest() == parsed.digest()


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"caps": {"stepBps": 501, "dayBps": 500}}, "caps.stepBps"),
        ({"caps": {"stepBps": 1, "dayBps": 10_001}}, "caps.dayBps"),
        ({"holdings": {"minBalance": 1, "perStep": 6}}, "holdings.perStep"),
        ({"stateBytes": 8193}, "stateBytes"),
    ],
)
def test_keeper_json_refuses_what_a_step_could_not_do(fields, named):
    assert [fault.path for fault in faults(StepNeeds, starter("keeper.json") | fields)] == [named]


def test_rules_that_do_not_fit_the_agent_are_named():
    rule = {"when": {"holders.count": {"min": 1}}, "option": "sell", "size": 3}
    rules = Rules.from_value({"version": 1, "rules": [rule], "gates": {"thin": {}}})
    assert [fault.path for fault in rules.misfits(agent())] == [
        "gates.abandoned",
        "gates.thin",
        "rules[0].option",
        "rules[0].size",
        'rules[0].when["holders.count"]',
    ]


@pytest.mark.parametrize(
    "when", [{"dip.hour": {"min": 1}}, {"dip.hourBps": {}}, {"dip.hourBps": {"min": 2, "max": 1}}]
)
def test_a_condition_that_cannot_be_meant_is_refused(when):
    [fault] = faults(Rules, {"version": 1, "rules": [{"when": when, "option": "hold"}]})
    assert fault.path == f'rules[0].when["{next(iter(when))}"]'


@pytest.mark.parametrize(
    ("numbers", "option", "size", "abandoned"),
    [
        ({"dip.hourBps": 1499}, "hold", 0, 0),
        ({"dip.hourBps": 1500}, "burn", 0, 0),
        ({"dip.hourBps": 5000, "volume.hourLamports": 5}, "burn", 2, 1),
        ({"dip.hourBps": 5000, "last.option": 1}, "hold", 0, 0),
        ({"flow.hourLamports": 5 * 10**9}, "keep", 0, 0),
    ],
)
def test_the_first_true_rule_answers(numbers, option, size, abandoned):
    calm = {
        "dip.hourBps": 0,
        "last.option": 0,
        "last.ageSecs": 9,
        "flow.hourLamports": 0,
        "volume.hourLamports": 10**9,
    }
    chosen, sizes, answers = Rules.from_value(starter("rules.json")).weights(agent(), calm | numbers)
    assert (chosen[option], sum(chosen.values())) == (1, 1)
    assert (sizes[size], sum(sizes)) == (1, 1)
    assert answers == {"abandoned": abandoned}
