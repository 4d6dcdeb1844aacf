import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tailkeeper.market.names import clean_name, clean_ticker, is_fit_to_show, is_offensive, stand_in_ticker


@pytest.mark.parametrize(
    ("raw", "ticker"),
    [("$wif", "WIF"), ("TJR NUT", "TJRNUT"), ("Pépé", "PEPE"), ("\uff21\uff22", "AB"), ("a" * 99, "A" * 10)],
)
def test_tickers_keep_only_letters_and_digits(raw, ticker):
    assert clean_ticker(raw) == ticker


@given(st.text())
def test_any_coin_gets_a_plain_ticker(text):
    assert re.fullmatch("[A-Z0-9]{1,10}", clean_ticker(text) or stand_in_ticker(text))


@given(st.text())
def test_no_control_or_direction_character_survives_in_a_name(text):
    name = clean_name(text)
    assert len(name) <= 40
    assert not {unicodedata.category(character) for character in name} & {"Cc", "Cf", "Zl", "Zp"}


def test_a_name_keeps_its_words():
    assert clean_name(" Good\u202e dog\n\x1b猫 🐸 ") == "Good dog 猫 🐸"


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("FUCKCOIN", ""),
        ("OK", "sh1t happens"),
        ("OK", "ShitCoin"),
        ("OK", "faggotcoin"),
        ("c.u.n.t", ""),
        ("OK", "sh\u200bit"),
        ("OK", "\u0455hit"),
        ("OK", "best.tits"),
    ],
)
def test_slurs_and_smut_are_screened_through_their_disguises(symbol, name):
    assert is_offensive(symbol, name)


@pytest.mark.parametrize(
    "text",
    [
        "PASS", "ASSET", "Scunthorpe", "cocktail", "Analyst", "grape", "Hello", "Hell Hound", "Raccoon",
        "Japan", "Spice", "Titan", "Debugger", "Socialist", "SPAC", "World Domination", "Big Black Cat",
        "Pussycat", "Therapist", "4551", "Sussex", "Shitake", "Escort Mission", "Bisexual", "Woodpecker",
    ],
)  # fmt: skip
def test_ordinary_words_are_not_screened(text):
    assert not is_offensive(text, text)


@pytest.mark.parametrize(
    "ending",
    [
        "this shit flies", "a FuckTon of buyers", "see https://x", "go to drain.example", "t.me/calls",
        "drain\uff0eexample", "pump.fun.example", "pump.fun/coin/x", "my-pump.fun", "ask @admin",
        "buy 6EF8rrecthR5Dkzon8Nwu78hRvfCKubJ14M5uBEwF6P",
    ],
)  # fmt: skip
def test_prose_with_a_slur_a_link_or_an_address_is_unfit_however_late_it_comes(ending):
    assert not is_fit_to_show(f"{'Steady inflow, near its peak. ' * 8}{ending}")


@pytest.mark.parametrize(
    "prose",
    [
        "$PASS has +4.5 SOL in the last minute, 455 traders and is 55% up, i.e. strong.",
        "Mayhem mode, so pump.fun's own agent trades it on pump.fun.",
        "The analyst's assessment: cumulative inflow passes, but the dev is dumping @ 131 SOL.",
        "Top ten wallets hold 31%, a classic rug setup; accumulation is thin and the risk is massive.",
    ],
)
def test_a_desks_ordinary_reasons_are_fit_to_show(prose):
    assert is_fit_to_show(prose)


def test_a_vanity_mint_cannot_put_a_slur_in_the_ticker():
    assert stand_in_ticker("FuckyouE8cUn") == "UNNAMED"
