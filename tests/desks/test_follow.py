import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from tailkeeper.desks.exits import Exit, exit_for
from tailkeeper.desks.follow import Reading, follow, start
from tailkeeper.desks.limits import HOUR_S, CallLimits, PastCall, limit_reached
from tailkeeper.desks.settings import DeskSettings
from tests.desks.floor import reserves

SETTINGS = DeskSettings.model_construct(call_window_min=2)
RULES = SETTINGS.follow_rules


def run(*prices, rules=RULES):
    """One price every 4 s, as a multiple of the call's. The last stands until all is over."""
    track = start(rules, reserves(60), 0)
    for step in range(1, 200):
        price = prices[min(step, len(prices)) - 1]
        track = follow(track, rules, Reading(4 * step, reserves(60 * price**0.5)), 4 * step)
        if track.done:
            break
    return track


@pytest.mark.parametrize(
    ("peak", "price", "took_profit", "now", "expected"),
    [
        (100, 76, False, 0, None),
        (100, 75, False, 0, Exit("stop", 10_000)),
        (149, 100, False, 0, None),
        (150, 150, False, 0, Exit("take_profit", 5_000)),
        (200, 200, True, 0, None),
        (200, 141, True, 0, None),
        (200, 140, True, 0, Exit("trail", 10_000)),
        (150, 150, False, 60, Exit("window", 10_000)),
    ],
)
def test_exits(peak, price, took_profit, now, expected):
    facts = {"peak": peak, "price": price, "took_profit": took_profit, "now": now}
    assert exit_for(SETTINGS.exit_rules, entry=100, closes_at=60, **facts) == expected


def test_a_price_that_never_moves_costs_fees_impact_and_two_transactions():
    assert run(1).paper.return_bps == pytest.approx(-(247 + 16 + 22), abs=2)


def test_a_larger_stake_pays_more_impact():
    large = RULES._replace(paper=RULES.paper._replace(stake=5 * 10**9))
    assert run(1, rules=large).paper.return_bps < -1_400


@pytest.mark.parametrize(
    ("prices", "gross", "ending"),
    [
        ((1.05, 1.05), 1, "window"),
        ((1, 0.7, 0.45), 0.45, "stop"),
        ((1, 1.6, 1.4, 2, 1.3, 1.2), 1.3, "trail"),
        ((1, 1.6, 0.5), 0.5, "stop"),
    ],
)
def test_an_order_fills_at_the_price_after_the_one_that_caused_it(prices, gross, ending):
    paper = run(*prices).paper
    assert (paper.return_bps / 10_000 + 1, paper.reason) == (pytest.approx(gross * 0.972, abs=0.003), ending)


@pytest.mark.parametrize("graduated", [True, False], ids=["announced", "only read"])
def test_what_is_held_when_the_curve_completes_is_sold_at_its_last_price(graduated):
    track = follow(start(RULES, reserves(100), 0), RULES, Reading(4, reserves(100)), 4)
    for at in (8, 120, 124):
        track = follow(track, RULES, Reading(at, replace(reserves(115), for_sale=0), graduated), at)
    assert track.paper.return_bps / 10_000 + 1 == pytest.approx(1.15**2 * 0.972, abs=0.003)


def test_a_buy_that_slips_too_far_is_no_trade_though_the_call_hits():
    track = run(1.6)
    assert (track.outcome, track.paper.reason, track.paper.return_bps) == ("hit", "unfilled", None)


def test_a_read_from_before_the_order_is_due_fills_nothing():
    track = start(RULES, reserves(60), 0)
    assert follow(track, RULES, Reading(1, reserves(60)), 4).paper == track.paper


def test_a_hit_that_was_seen_outlives_an_outage_but_its_open_trade_does_not():
    track = start(RULES._replace(window_s=900), reserves(60), 0)
    for at, sol in ((4, 60), (8, 80)):
        track = follow(track, RULES, Reading(at, reserves(sol)), at)
    lost = follow(track, RULES, None, 400)
    assert (lost.outcome, lost.done, lost.paper.return_bps) == ("hit", True, None)


paths = st.lists(st.sampled_from([0.3, 0.7, 1, 1, 1.05, 1.6, 2.5]), min_size=1, max_size=40)


@given(paths)
def test_every_track_ends_and_no_trade_beats_the_best_price(prices):
    track = run(*prices)
    assert track.done
    assert (track.outcome == "hit") == (track.peak >= track.target)
    if track.paper.return_bps is not None:
        assert track.paper.return_bps / 10_000 + 1 < max(prices) / prices[0]


@given(paths)
def test_the_short_cut_for_an_unchanged_price_changes_nothing(prices):
    same = {price: reserves(60 * price**0.5) for price in (*prices, 1)}
    quick = slow = start(RULES, same[1], 0)
    for step, price in enumerate(prices, 1):
        quick = follow(quick, RULES, Reading(4 * step, same[price]), 4 * step)
        slow = follow(slow, RULES, Reading(4 * step, replace(same[price])), 4 * step)
        assert quick == slow


@given(st.lists(st.integers(1, 900), max_size=80))
def test_no_sixty_minutes_hold_more_calls_than_the_limit(gaps):
    calls, now = [], 0
    for gap in gaps:
        now += gap
        recent = sum(now - call.at < HOUR_S for call in calls)
        assert (limit_reached(CallLimits(6, 10, 60), calls, 0, now) is None) == (recent < 6)
        if recent < 6:
            calls.append(PastCall(now, "mint"))
