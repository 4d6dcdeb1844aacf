import asyncio

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tailkeeper.replay.options import Options
from tailkeeper.replay.run import replay
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.tape import open_tape
from tests.desks.floor import T0, hot, moved, priced, tape
from tests.replay.tapes import Listed, market

BRISK = ["call_window_min=3", "call_max_per_hour=40", "hunt_min_score=55"]


@settings(max_examples=12)
@given(st.integers(0, 99), st.floats(200, 2_600), st.booleans())
def test_cutting_a_tape_changes_no_call_made_before_the_cut(seed, cut, push):
    events, options = market(seed, 55), Options.load([*BRISK, f"market_push={push}"])
    whole, part = (asyncio.run(replay(Listed(events, end), options)) for end in (None, T0 + cut))

    def made(summary):
        return [(c.at, c.mint, c.score, c.cap) for c in summary.called if c.at <= T0 + cut]

    assert whole.calls > 10
    assert made(part) == made(whole)
    assert len(made(part)) == part.calls


async def test_cutting_the_recorded_market_changes_no_earlier_call(recorded):
    path, options = recorded / "paths" / "ticks_1.csv.gz", Options.load(BRISK)
    with open_tape(path) as tape_:
        events = [event for event in tape_ if event.at < tape_.start + 7_200]

    class Recorded(Listed):
        start = events[0].at

    whole = await replay(Recorded(events), options)
    cut = whole.called[whole.calls * 2 // 3].at
    part = await replay(Recorded(events, cut), options)
    assert part.calls > 20
    assert [(c.at, c.mint, c.score, c.cap) for c in part.called] == [
        (c.at, c.mint, c.score, c.cap) for c in whole.called if c.at <= cut
    ]


async def test_the_summary_counts_a_coin_once_and_sets_calls_against_every_candidate():
    dull = [hot(f"D{number}", sol=31) for number in range(2)]
    runs = hot("WIN"), moved("WIN", 200, 0.6), hot("LOSE", 240), *dull, priced("D0", 700, 31)
    summary = await replay(Listed(tape(*runs)), Options.load(["CALL_WINDOW_MIN=10"]))
    assert (summary.launches, summary.candidates, summary.base_rate) == (4, 4, 0.5)
    assert (summary.calls, summary.hits, summary.hit_rate, summary.cut_short) == (2, 1, 0.5, 1)
    assert summary.return_after_costs == pytest.approx((0.555 - 0.029) / 2, abs=0.002)
    again = await replay(Listed(tape(*runs)), Options.load(["CALL_WINDOW_MIN=1", "HUNT_MIN_SCORE=0"]))
    assert len({call.mint for call in again.called}) == again.calls == again.decided


def test_a_setting_is_taken_in_any_spelling_and_over_the_environment(monkeypatch):
    monkeypatch.setenv("TAILKEEPER_HUNT_MIN_SCORE", "10")
    monkeypatch.setenv("TAILKEEPER_CALL_HIT_PCT", "20")
    monkeypatch.setenv("TAILKEEPER_TRADING", "off")
    options = Options.load(["TAILKEEPER_HUNT_MIN_SCORE=70", "market-push = on"])
    assert options.desk.trading == "calls"
    assert options.changed() == {
        "TAILKEEPER_CALL_HIT_PCT": "20.0",
        "TAILKEEPER_HUNT_MIN_SCORE": "70",
        "TAILKEEPER_MARKET_PUSH": "True",
    }


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("HUNT_MIN_SCORE", "NAME=VALUE"),
        ("HUNT_MIN_SCOR=1", "did you mean HUNT_MIN_SCORE"),
        ("HUNT_MIN_SCORE=101", "TAILKEEPER_HUNT_MIN_SCORE"),
        ("CALL_HIT_PCT=nan", "TAILKEEPER_CALL_HIT_PCT"),
        ("CHAT_KEY=secret", "not a setting that changes a replay"),
    ],
)
def test_a_bad_setting_is_refused_by_name(assignment, message):
    with pytest.raises(BadInput, match=message) as refusal:
        Options.load([assignment])
    assert "secret" not in str(refusal.value)
