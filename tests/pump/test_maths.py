import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tailkeeper_sdk.localnet.genesis import CURVE_SETTINGS, POOL_SETTINGS
from tailkeeper_sdk.pump import curve, maths, swap
from tailkeeper_sdk.pump.maths import LAUNCH_RESERVES, USUAL_CURVE_FEES, Fees, NoQuote, Reserves
from tests.pump.svm import SIGNATURE_FEE, SOL, Launched


def random_trade(rng, coin, venue, settings):
    """A quote, its instruction with no slippage allowed, and the side's sign."""
    reserves, fees = coin.terms()
    kind, share = rng.choice(["buy", "spend", "sell"]), 10 ** rng.uniform(-6, -0.8)
    if kind == "sell" or (reserves.for_sale or reserves.tokens) < reserves.tokens // 5:
        quote = maths.quote_sell(reserves, fees, int(min(coin.tokens(), reserves.tokens) * share))
        return quote, venue.sell(settings, *coin.who, tokens=quote.tokens, min_lamports=quote.lamports), -1
    if kind == "buy":
        quote = maths.quote_buy(reserves, fees, int(reserves.tokens * share))
        return quote, venue.buy(settings, *coin.who, tokens=quote.tokens, max_lamports=quote.lamports), 1
    budget = int(reserves.sol * share)
    quote = maths.quote_spend(reserves, fees, budget)
    return quote, venue.spend(settings, *coin.who, lamports=budget, min_tokens=quote.tokens), 1


@pytest.mark.parametrize(("venue", "settings"), [(curve, CURVE_SETTINGS), (swap, POOL_SETTINGS)])
def test_quotes_and_events_equal_what_the_real_program_does_on_a_thousand_random_trades(venue, settings):
    rng, coin, tiers = random.Random(1), Launched(), set()
    if venue is swap:
        coin.graduate()
    coin.send(venue.spend(settings, *coin.who, lamports=SOL, min_tokens=1))  # pays the one-off rent
    for _ in range(1000):
        tiers.add(coin.terms()[1])
        quote, instruction, sign = random_trade(rng, coin, venue, settings)
        lamports, tokens = coin.lamports(), coin.tokens()
        (event,) = coin.send(instruction)
        assert lamports - coin.lamports() - SIGNATURE_FEE == sign * quote.lamports
        assert coin.tokens() - tokens == sign * quote.tokens
        assert (event.is_buy, event.sol, event.tokens) == (sign == 1, quote.swapped, quote.tokens)
        assert (event.protocol_fee, event.creator_fee) == (quote.protocol_fee, quote.creator_fee)
        after = coin.terms()[0]
        assert (event.virtual_sol, event.virtual_tokens) == (after.sol, after.tokens)
        assert coin.called() == [event]
    assert len(tiers) >= (3 if venue is swap else 1)


def test_a_budget_past_the_end_of_the_curve_is_quoted_for_what_is_left():
    coin = Launched()
    coin.send(curve.spend(CURVE_SETTINGS, *coin.who, lamports=SOL, min_tokens=1))
    quote, before = maths.quote_spend(*coin.terms(), 500 * SOL), coin.lamports()
    coin.send(curve.buy(CURVE_SETTINGS, *coin.who, tokens=quote.tokens, max_lamports=quote.lamports))
    assert before - coin.lamports() - SIGNATURE_FEE == quote.lamports
    assert coin.curve().complete


def test_a_launch_is_worth_28_sol_and_a_migrated_curve_has_no_price():
    assert maths.market_cap(LAUNCH_RESERVES.sol, LAUNCH_RESERVES.tokens) == 27_958_993_476
    assert maths.market_cap(0, 0) is None
    assert [maths.progress_bps(left) for left in (maths.INITIAL_REAL_TOKENS, 1, 0)] == [0, 9999, 10_000]


@pytest.mark.parametrize("quote", [maths.quote_buy, maths.quote_spend, maths.quote_sell])
@pytest.mark.parametrize(
    ("reserves", "amount"),
    [
        (Reserves(0, 0, 0), SOL),
        (Reserves(115 * SOL, 10**14, 0), SOL),
        (LAUNCH_RESERVES, 0),
        (LAUNCH_RESERVES, -5),
    ],
)
def test_a_trade_that_cannot_happen_has_no_quote(quote, reserves, amount):
    with pytest.raises(NoQuote):
        quote(reserves, USUAL_CURVE_FEES, amount)


@given(
    reserves=st.builds(Reserves, st.integers(SOL, 10**14), st.integers(10**12, 10**15)),
    fees=st.builds(Fees, *[st.integers(0, 300)] * 3),
    budget=st.integers(10**5, 10**13),
)
def test_spending_stays_in_budget_and_selling_back_never_gains(reserves, fees, budget):
    bought = maths.quote_spend(reserves, fees, budget)
    after = Reserves(reserves.sol + bought.swapped + bought.lp_fee, reserves.tokens - bought.tokens)
    assert maths.quote_sell(after, fees, bought.tokens).lamports <= bought.lamports <= budget
