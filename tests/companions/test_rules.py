"""The companion keeper's pure parts."""

import asyncio
import math

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from solders.pubkey import Pubkey

from tailkeeper.companions.deliberation import deliberate
from tailkeeper.companions.facts import Situation, Trading, state_of
from tailkeeper.companions.history import History, Window
from tailkeeper.companions.holders import Census, Headcount, Holding, next_turn
from tailkeeper.companions.schedule import bill_for, pause_after
from tailkeeper.companions.wording import percent, sol, tokens
from tailkeeper.models.interface import Answer
from tailkeeper_sdk.clock import ScaledClock
from tailkeeper_sdk.decisions.measures import DAY, HOUR
from tailkeeper_sdk.decisions.verdict import Reason
from tailkeeper_sdk.declarations.catalog import NUMBERS
from tailkeeper_sdk.errors import TailkeeperError
from tests.declarations.samples import agent

TRADES = st.lists(
    st.tuples(st.integers(0, 20_000), st.integers(1, 10**9), st.integers(0, 10**11), st.booleans()),
    max_size=40,
)


@given(TRADES, st.integers(0, 2 * DAY), st.sampled_from([(HOUR, 60), (DAY, 900)]))
def test_a_window_is_the_sum_of_its_trades_also_after_being_stored(trades, wait, window):
    (span, width), history, now, timed = window, History(price=500), 1_800_000_000, []
    for pause, price, lamports, is_buy in trades:
        now += pause
        timed.append((now, price, lamports, is_buy))
        history.add(now, price, lamports, is_buy=is_buy)
    now += wait
    inside = [trade for trade in timed if trade[0] - trade[0] % width + width > now - span]
    before = ([500] + [trade[1] for trade in timed])[len(timed) - len(inside)]
    stored = msgspec.json.decode(msgspec.json.encode(history), type=History)
    assert stored.window(span, now, history.price) == Window(
        before,
        max([before] + [trade[1] for trade in inside]),
        sum(trade[2] for trade in inside if trade[3]),
        sum(trade[2] for trade in inside if not trade[3]),
        gap=False,
    )


def test_a_week_of_trades_keeps_a_day_of_candles():
    history = History()
    for time in range(0, 7 * DAY, 30):
        history.add(time, 1, 1, is_buy=True)
    assert sum(map(len, history.candles.values())) <= 61 + 97


def test_a_gap_leaves_the_hour_before_it_leaves_the_day():
    history = History(price=1, gap_until=0)
    gaps = [[history.window(span, now, 1).gap for span in (HOUR, DAY)] for now in (HOUR, 2 * HOUR, 2 * DAY)]
    assert gaps == [[True, True], [False, True], [False, False]]


def test_the_words_say_what_the_numbers_mean():
    hour, day = (
        Window(50_000_000, 80_000_000, 2 * 10**9, 7 * 10**9, False),
        Window(20_000_000, 10**8, 10**11, 0, True),
    )
    situation = Situation(
        Trading(40_000_000, 3 * 10**9, True, hour, day),
        Headcount(1200, -30, False),
        10**8,
        0,
        agent().option(1),
        300,
        10**7,
    )
    state = state_of(situation, NUMBERS)
    missing = " Some trades of the last day are missing."
    assert [fact.words.removesuffix(missing) for fact in state.values()] == [
        "A million tokens cost 0.04 SOL, down 20% in an hour and up 100% in a day: falling.",
        "The price is 50% under the hour's high and 60% under the day's: a collapse.",
        "The pool holds 3 SOL: thin.",
        "9 SOL was traded in the last hour and 100 SOL in the last day: active.",
        "On balance 5 SOL went out over the last hour and 100 SOL came in over the last day: sellers lead.",
        "1,200 wallets hold the coin, against 1,230 a day ago: shrinking.",
        "The pot holds 0.1 SOL and 0 tokens: a small pot.",
        "The last action was burn, 5 minutes ago. The last day's actions spent 0.01 SOL.",
    ]
    assert state["dip"].numbers == {"hourBps": 5000, "dayBps": 6000, "hourGap": 0, "dayGap": 1}
    assert state["dip"].words.endswith(missing)


def test_amounts_are_never_written_with_an_exponent():
    assert [sol(1), sol(99_960_000_000), tokens(10**15), percent(1000)] == [
        "0.000000001 SOL", "100 SOL", "1,000,000,000 tokens", "10%",
    ]  # fmt: skip


def test_the_days_change_in_holders_needs_a_count_from_a_day_ago():
    census = Census()
    for hour in range(30):
        census.add(hour * HOUR, 100 + hour)
    assert census.headcount(29 * HOUR, 0) == (129, 24, False)
    assert census.headcount(31 * HOUR, 0) is None
    census.add(100 * HOUR, 7)
    assert census.headcount(100 * HOUR, 0) == (7, 0, True)


@given(
    st.dictionaries(st.binary(min_size=32, max_size=32), st.integers(1, 9), max_size=12), st.integers(1, 5)
)
def test_holders_are_served_in_address_order_round_and_round(amounts, count):
    holdings = [Holding(Pubkey(key), Pubkey(key), amount) for key, amount in sorted(amounts.items())]
    eligible, served = [holding.account for holding in holdings if holding.amount >= 5], []
    for _ in range(6):
        served += next_turn(holdings, bytes(served[-1]) if served else b"", 5, count)
    assert served == (eligible * 6)[: 6 * min(count, len(eligible))]


@given(st.integers(0, 100_000), st.integers(0, 300), st.integers(0, 9_999))
def test_a_bill_leaves_the_operator_its_costs_and_margin_after_the_builders_share(costs, margin, share):
    bill = bill_for(costs, margin, share)
    assert bill - bill * share // 10_000 - costs * (100 + margin) // 100 in (0, 1)


def test_a_builder_who_takes_the_whole_bill_does_not_swell_it():
    assert bill_for(1000, 20, 10_000) == 1200


def test_the_pause_after_failed_actions_doubles_up_to_an_hour():
    assert [pause_after(failures) // 60 for failures in (0, 2, 3, 4, 6, 7, 5000)] == [0, 0, 4, 8, 32, 60, 60]


class Scripted:
    name = "scripted"

    def __init__(self, behaviour):
        self.behaviour = behaviour

    async def answer(self, agent, state, tab):
        if isinstance(self.behaviour, Exception):
            raise self.behaviour
        if self.behaviour == "hangs":
            await asyncio.Event().wait()
        tab.model, tab.cost = "scripted-v2", 7
        return Answer(
            {"hold": 0.05, "burn": self.behaviour, "keep": 0.05},
            [1, 1, 1],
            {"abandoned": 0},
        )


@pytest.mark.parametrize(
    ("behaviour", "reason", "model", "cost"),
    [
        (0.9, Reason.ACT, "scripted-v2", 7),
        (0.2, Reason.LOW_CONFIDENCE, "scripted-v2", 7),
        (math.nan, Reason.BAD_ANSWER, "scripted-v2", 7),
        ("hangs", Reason.LATE, "scripted", 0),
        (TailkeeperError("HTTP 429"), Reason.MODEL_FAILED, "scripted", 0),
        (KeyError("https://provider/?key=SECRET"), Reason.MODEL_FAILED, "scripted", 0),
    ],
)
async def test_whatever_a_model_does_has_an_outcome_that_is_safe_to_publish(behaviour, reason, model, cost):
    result = await deliberate(Scripted(behaviour), agent(), {}, ScaledClock(0, 100), deadline=50)
    assert (result.outcome.reason, result.model, result.cost) == (reason, model, cost)
    assert (result.outcome.option != 0) == (reason is Reason.ACT)
    assert "SECRET" not in str(result)
