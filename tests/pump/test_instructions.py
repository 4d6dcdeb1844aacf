import pytest

from tailkeeper_sdk.companion.deployment import program_data_address
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.localnet.binaries import pump_programs
from tailkeeper_sdk.localnet.genesis import CURVE_SETTINGS, POOL_SETTINGS, place_program
from tailkeeper_sdk.pump import curve, swap
from tailkeeper_sdk.pump.addresses import PUMP_PROGRAM
from tailkeeper_sdk.tokens import (
    TOKEN_2022_PROGRAM,
    TOKEN_PROGRAM,
    WSOL,
    close_ata,
    create_ata,
    unwrap,
    wsol_ata,
)
from tests.pump.svm import SIGNATURE_FEE, SOL, Launched


def test_curve_fees_reach_the_creator_to_the_lamport():
    coin = Launched()
    (trade,) = coin.send(curve.spend(CURVE_SETTINGS, *coin.who, lamports=5 * SOL, min_tokens=1))
    assert coin.curve().unswept_creator_fee == trade.creator_fee > 0
    coin.send(
        curve.sweep_creator_fee(coin.mint, coin.creator, coin.user), curve.collect_creator_fee(coin.creator)
    )
    assert coin.svm.get_balance(coin.creator) == trade.creator_fee


@pytest.mark.parametrize("wrapped", [True, False])
def test_pool_fees_reach_the_creator_to_the_lamport(wrapped):
    coin = Launched()
    coin.graduate()
    coin.send(
        curve.sweep_creator_fee(coin.mint, coin.creator, coin.user), curve.collect_creator_fee(coin.creator)
    )
    earlier = coin.svm.get_balance(coin.creator)
    (trade,) = coin.send(swap.spend(POOL_SETTINGS, *coin.who, lamports=5 * SOL, min_tokens=1))
    assert coin.pool().unswept_creator_fee == trade.creator_fee > 0
    coin.send(swap.sweep_creator_fee(coin.mint, coin.creator, coin.user))
    if wrapped:
        coin.send(
            create_ata(coin.user, coin.creator, WSOL, TOKEN_PROGRAM), swap.collect_creator_fee(coin.creator)
        )
        assert coin.amount(wsol_ata(coin.creator)) == trade.creator_fee
    else:
        coin.send(swap.move_creator_fee(coin.creator), curve.collect_creator_fee(coin.creator))
        assert coin.svm.get_balance(coin.creator) - earlier == trade.creator_fee


def test_closing_token_accounts_returns_their_rent_and_wrapped_sol():
    coin = Launched()
    coin.graduate()
    coin.send(swap.sell(POOL_SETTINGS, *coin.who, tokens=coin.tokens(), min_lamports=1))
    before = coin.lamports()
    coin.send(unwrap(coin.user), close_ata(coin.user, coin.mint, TOKEN_2022_PROGRAM))
    assert (
        coin.svm.get_balance(coin.user)
        == before + coin.svm.minimum_balance_for_rent_exemption(170) - SIGNATURE_FEE
    )


@pytest.mark.parametrize(("field", "limit"), [("name", 32), ("symbol", 13), ("uri", 200)])
def test_texts_may_be_as_long_as_the_program_allows_in_bytes(field, limit):
    assert getattr(Launched(**{field: "x" * limit}).logged()[0], field) == "x" * limit
    with pytest.raises(BadInput, match=f"at most {limit} bytes"):
        Launched(**{field: "é" + "x" * (limit - 1)})


def test_a_program_placed_with_an_upgrade_authority_names_it_and_runs():
    coin = Launched()
    place_program(coin.svm, PUMP_PROGRAM, pump_programs()[PUMP_PROGRAM], authority=coin.user)
    assert coin.data(program_data_address(PUMP_PROGRAM))[12:45] == b"\1" + bytes(coin.user)
    assert coin.send(curve.spend(CURVE_SETTINGS, *coin.who, lamports=SOL, min_tokens=1))
