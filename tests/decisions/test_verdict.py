import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tailkeeper_sdk.decisions.verdict import ONE, Outcome, Probabilities, Reason, is_normal, judge, normalise
from tailkeeper_sdk.errors import BadData
from tests.declarations.samples import agent, gates, options

AGENT = agent(confidence=0.7, gates=gates(1, 0.3))


def answer(hold=0, burn=ONE, keep=0, sizes=(ONE, 0, 0), gate=0):
    return Probabilities({"hold": hold, "burn": burn, "keep": keep}, list(sizes), {"g0": gate})


@pytest.mark.parametrize(
    ("given_", "expected"),
    [
        (answer(200_000, 800_000), Outcome(1, 0, 7000, Reason.ACT)),
        (answer(200_001, 799_999), Outcome(0, 0, 6999, Reason.LOW_CONFIDENCE)),
        (answer(500_000, 500_000), Outcome(0, 0, 2500, Reason.CHOSE_HOLD)),
        (answer(gate=300_000), Outcome(1, 0, 10_000, Reason.ACT)),
        (answer(gate=300_001), Outcome(0, 0, 10_000, Reason.GATE, "g0")),
        (answer(sizes=(450_000, 100_000, 450_000)), Outcome(1, 1, 10_000, Reason.ACT)),
        (answer(sizes=(500_000, 0, 500_000)), Outcome(1, 0, 10_000, Reason.ACT)),
        (answer(burn=0, keep=ONE, sizes=(499_999, 0, 500_001)), Outcome(2, 2, 10_000, Reason.ACT)),
    ],
)
def test_outcomes_at_each_boundary(given_, expected):
    assert judge(AGENT, given_) == expected


@pytest.mark.parametrize("limit", [0.51, 0.56, 0.57, 0.81])
def test_a_limit_means_the_decimal_that_was_typed(limit):
    two = agent(options=options(2), confidence=limit, gates=gates(1, limit), sizes=None)
    exactly = round(limit * 100) * 10_000
    top = (ONE + exactly) // 2
    assert judge(two, Probabilities({"hold": ONE - top, "o1": top}, [], {"g0": exactly})).reason == Reason.ACT


@given(st.lists(st.floats(0, 1e300), min_size=2, max_size=16).filter(any))
def test_any_weights_become_millionths_in_proportion_and_confidence_follows_its_formula(weights):
    declared = agent(options=options(len(weights)), sizes=None, gates=None)
    normal = normalise(declared, {o.name: w for o, w in zip(declared.options, weights, strict=True)}, [], {})
    assert is_normal(declared, normal)
    total, count = sum(map(Fraction, weights)), len(weights)
    for share, weight in zip(normal.options.values(), weights, strict=True):
        assert abs(share - Fraction(weight) / total * ONE) < 1
    top = Fraction(max(normal.options.values()), ONE)
    assert judge(declared, normal).confidence_bps == math.floor((count * top - 1) / (count - 1) * 10_000)


@pytest.mark.parametrize(
    "wrong",
    [
        {"options": {"hold": math.nan, "burn": 1, "keep": 0}},
        {"options": {"hold": math.inf, "burn": 1, "keep": 0}},
        {"options": {"hold": -0.1, "burn": 1, "keep": 0}},
        {"options": {"hold": 0, "burn": 0, "keep": 0}},
        {"options": {"burn": 1}},
        {"options": {"hold": 0, "burn": 0, "keep": 0, "drain": 1}},
        {"sizes": [1]},
        {"gates": {}},
        {"gates": {"g0": math.nan}},
        {"gates": {"g0": 1.5}},
    ],
)
def test_an_unusable_answer_is_refused(wrong):
    good = {"options": {"hold": 0, "burn": 1, "keep": 0}, "sizes": [1, 0, 0], "gates": {"g0": 0}}
    assert normalise(AGENT, **good) == answer()
    with pytest.raises(BadData):
        normalise(AGENT, **good | wrong)
