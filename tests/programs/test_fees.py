"""Creator fees reach the pot and the payee, and bills the builder and the operator, to the lamport."""

import pytest
from solders.system_program import ID as SYSTEM_PROGRAM

from tailkeeper_sdk import tokens
from tailkeeper_sdk.companion import admin, fees
from tailkeeper_sdk.companion.accounts import Roles, Treasury
from tailkeeper_sdk.pump import swap
from tailkeeper_sdk.pump.accounts import Curve, Pool
from tailkeeper_sdk.pump.addresses import PUMP_PROGRAM, curve_address, pool_address
from tailkeeper_sdk.tokens import TOKEN_PROGRAM, WSOL
from tests.programs.svm import pay, refused, swapped
from tests.programs.world import PROGRAM, SOL, TREASURY


def on_curve(coin):
    return Curve.from_bytes(coin.world.data(curve_address(coin.mint))).unswept_creator_fee


def in_pool(coin):
    return Pool.from_bytes(coin.world.data(pool_address(coin.mint))).unswept_creator_fee


def gains(coin, action):
    """The pot's and the payee's."""
    addresses = coin.at.pot, coin.companion.payee
    before = [coin.world.lamports(address) for address in addresses]
    action()
    return tuple(coin.world.lamports(address) - had for address, had in zip(addresses, before, strict=True))


def shares(lamports, pot_bps=7000):
    return lamports * pot_bps // 10_000, lamports - lamports * pot_bps // 10_000


@pytest.mark.parametrize("pot_bps", [0, 1, 7000, 10_000])
def test_fees_from_the_curve_and_the_pool_are_shared_exactly(world, pot_bps):
    coin = world.launch(world.approve(), pot_bps=pot_bps, payee=world.wallet("payee"))
    coin.sell(coin.buy(7_000_000_123) // 3)
    first = on_curve(coin)
    assert first > 7 * SOL * 29 // 10_000
    assert coin.waiting[:2] == (first, False)
    assert gains(coin, coin.sweep) == shares(first, pot_bps)

    coin.graduate()
    coin.buy(3_000_000_777)
    second = on_curve(coin) + in_pool(coin)
    assert min(on_curve(coin), in_pool(coin)) > 0
    assert coin.waiting[:2] == (second, True)
    assert gains(coin, coin.sweep) == shares(second, pot_bps)

    assert coin.waiting[:2] == (0, True)
    assert gains(coin, coin.sweep) == (0, 0)
    companion = coin.companion
    assert companion.fees_to_pot == shares(first, pot_bps)[0] + shares(second, pot_bps)[0]
    assert companion.fees_to_pot + companion.fees_to_payee == first + second


def test_a_new_pool_can_be_swept_before_its_first_fee_and_after_a_tiny_one(coin):
    coin.graduate()
    coin.sweep()
    coin.buy(10_000)
    tiny = in_pool(coin)
    assert 0 < tiny == coin.waiting.lamports
    assert gains(coin, coin.sweep) == shares(tiny)


def test_fees_that_a_stranger_collected_as_wrapped_sol_are_unwrapped(world, coin):
    coin.graduate()
    coin.sweep()
    coin.buy(SOL)
    creator, due = coin.at.creator, in_pool(coin) + world.rent(165)
    world.send(
        swap.sweep_creator_fee(coin.mint, creator, world.stranger),
        tokens.create_ata(world.stranger, creator, WSOL, TOKEN_PROGRAM),
        swap.collect_creator_fee(creator),
    )
    assert coin.waiting.lamports == due
    assert gains(coin, lambda: world.send(fees.split(PROGRAM, coin.companion))) == shares(due)


def test_a_share_that_the_payee_cannot_receive_stays_owed_and_is_not_split_again(coin):
    coin.buy(SOL // 10)
    first = shares(on_curve(coin))
    assert gains(coin, coin.sweep) == (first[0], 0)  # under the rent of the payee's empty account
    assert gains(coin, coin.sweep) == (0, 0)
    assert (coin.companion.payee_owed, coin.waiting.lamports) == (first[1], 0)
    coin.buy(5 * SOL)
    second = shares(on_curve(coin))
    assert gains(coin, coin.sweep) == (second[0], first[1] + second[1])
    assert coin.companion.payee_owed == 0


def test_a_payee_that_is_a_program_does_not_starve_the_pot(world):
    coin = world.launch(world.approve(), payee=PUMP_PROGRAM)
    world.send(pay(world.whale, coin.at.creator, SOL))
    assert gains(coin, lambda: world.send(fees.split(PROGRAM, coin.companion))) == (shares(SOL)[0], 0)


def test_a_stranger_cannot_redirect_a_split(world, coin):
    split = fees.split(PROGRAM, coin.companion)
    wrongs = [(address, world.stranger) for address in (coin.at.creator, coin.at.pot, coin.companion.payee)]
    for right, wrong in [*wrongs, (tokens.wsol_ata(coin.at.creator), coin.at.pot_wsol)]:
        with refused("WrongAccount"):
            world.send(swapped(split, right, wrong))


def settling(coin, payout):
    return fees.settle(PROGRAM, mint=coin.mint, approval=coin.approval, payout=payout)


def test_bills_reach_the_builder_and_the_operator(world, coin):
    other, rent = world.launch(coin.script), world.lamports(TREASURY)
    coin.act(bill=10_000_001)
    other.act(bill=5_000_000)
    world.send(settling(coin, world.payout))
    assert (world.lamports(world.builder), world.lamports(world.payout)) == (3_000_000, 10_500_001)
    assert (
        Treasury.from_bytes(world.data(TREASURY)).builders_owed == other.companion.builder_owed == 1_500_000
    )
    for _ in range(2):
        world.send(settling(other, world.payout))
        assert (world.lamports(world.builder), world.lamports(TREASURY)) == (4_500_000, rent)


def test_a_share_too_small_for_an_empty_wallet_waits(world, coin):
    coin.act(bill=1000)
    world.send(settling(coin, world.payout))
    assert (coin.companion.builder_owed, world.lamports(world.builder), world.lamports(world.payout)) == (
        300,
        0,
        0,
    )


def test_nobody_can_take_or_hold_up_the_builders_share(world, coin):
    coin.act(bill=10_000_000)
    for right in (world.builder, world.payout):
        with refused("WrongAccount"):
            world.send(swapped(settling(coin, world.payout), right, world.stranger))
    greedy = world.launch(world.approve_trader(builder=world.stranger))
    with refused("WrongAccount"):
        world.send(fees.settle(PROGRAM, mint=coin.mint, approval=greedy.approval, payout=None))

    unpayable = Roles(world.admin, world.keeper, SYSTEM_PROGRAM)
    world.send(admin.set_roles(PROGRAM, admin=world.admin, roles=unpayable))
    world.revoke(coin.script)
    world.send(settling(coin, None), payer=world.stranger)
    assert world.lamports(world.builder) == 3_000_000
