"""Anyone may send a step, an open or a split. None of them can do harm by it."""

import pytest
from solders.account import Account
from solders.instruction import Instruction
from solders.system_program import ID as SYSTEM_PROGRAM

from tailkeeper_sdk import tokens
from tailkeeper_sdk.anchor import EVENT_CALL, discriminator
from tailkeeper_sdk.companion.addresses import approval_address, config_address, event_authority
from tailkeeper_sdk.companion.caps import Amounts
from tailkeeper_sdk.companion.step import STEP
from tailkeeper_sdk.localnet.genesis import CURVE_SETTINGS
from tailkeeper_sdk.pump.addresses import (
    PUMP_EVENT_AUTHORITY,
    PUMP_PROGRAM,
    SWAP_PROGRAM,
    pool_address,
    volume_accumulator,
)
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM, TOKEN_PROGRAM, WSOL, readonly
from tests.programs.puppet import script_call
from tests.programs.svm import Refused, pay, refused, swapped
from tests.programs.world import BILL, PROGRAM, SOL, TREASURY

FIXED = 18  # accounts before the trade's


def with_accounts(call, accounts, swap_accounts=None):
    return Instruction(
        PROGRAM, call.data if swap_accounts is None else STEP + bytes([swap_accounts]), accounts
    )


def test_a_stranger_may_spend_a_decision_as_it_was_meant(world, coin):
    coin.decide(2)
    assert coin.step(coin.stepping(world.stranger)).fall.sol == SOL // 10


def test_a_stranger_cannot_write_the_header(world, coin):
    with refused("NotThePot"):
        world.send(script_call(coin, tokens.paying(world.stranger), coin.mint))
    with pytest.raises(Refused, match="AccountNotSigner"):
        world.send(script_call(coin, tokens.writable(coin.at.pot), coin.mint))
    assert coin.state.agent == world.agent


def test_a_stranger_cannot_forge_a_receipt(world):
    data = EVENT_CALL + discriminator("event:Receipt") + bytes(127)
    for authority in (readonly(event_authority(PROGRAM)), tokens.paying(world.stranger)):
        with pytest.raises(Refused, match=r"ConstraintSigner|ConstraintSeeds"):
            world.send(Instruction(PROGRAM, data, [authority]))


@pytest.mark.parametrize("graduated", [False, True])
def test_no_wrong_missing_or_read_only_account_burns_a_decision(world, coin, graduated):
    """Each variant fails whole, or has the very same effect as the right step."""
    other = world.launch(world.approve_trader())
    if graduated:
        coin.graduate()
        other.graduate()
    coin.decide()
    call, theirs = coin.stepping(world.stranger), other.stepping(world.stranger).accounts
    right = call.accounts
    variants = [with_accounts(call, right[:FIXED], 0), with_accounts(call, right, 16)]
    for at in range(1, len(right)):
        variants += [with_accounts(call, right[:at] + right[at + 1 :]), with_accounts(call, right[:at])]
        for wrong in (theirs[at], tokens.writable(world.whale), tokens.writable(coin.at.pot)):
            variants.append(with_accounts(call, [*right[:at], wrong, *right[at + 1 :]]))
        if right[at].is_writable:
            variants.append(swapped(call, right[at].pubkey, readonly(right[at].pubkey)))

    def effect(instruction):
        result = world.svm.simulate_transaction(world.sign([instruction], world.stranger))
        if hasattr(result, "err"):
            return None
        return result.meta().inner_instructions()[-1][-1].instruction().data  # the receipt

    assert effect(call).startswith(EVENT_CALL)
    assert set(map(effect, variants)) == {None, effect(call)}


def test_wrong_accounts_are_refused_by_name(world, coin):
    other = world.launch(coin.script)
    coin.decide()
    call = coin.stepping(world.stranger)
    fixed = call.accounts[:FIXED]
    for error, wrong in [
        ("WrongAccount", swapped(call, coin.at.pot, other.at.pot)),
        ("WrongAccount", swapped(call, config_address(PROGRAM), approval_address(PROGRAM, coin.script))),
        ("WrongRemainingAccounts", with_accounts(call, fixed, 0)),
        ("WrongRemainingAccounts", with_accounts(call, [*call.accounts, readonly(world.whale)])),
        ("MissingSwapAccounts", with_accounts(call, call.accounts[:-1], 16)),
        ("WrongSwapAccounts", with_accounts(call, fixed + other.stepping().accounts[FIXED:])),
    ]:
        with refused(error):
            coin.step(wrong)
    with pytest.raises(Refused, match="AccountOwnedByWrongProgram"):
        coin.step(swapped(call, TREASURY, world.whale))
    assert coin.state.tail.stands(world.now)


def test_the_curve_that_a_coin_has_left_cannot_burn_a_decision(coin):
    coin.graduate()
    coin.decide()
    coin.venue = CURVE_SETTINGS
    with refused("WrongSwapAccounts"):
        coin.step()


def test_a_pool_that_is_not_the_canonical_one_is_refused(world, coin):
    coin.graduate()
    coin.decide()
    real = world.svm.get_account(pool_address(coin.mint))
    own = tokens.pda(SWAP_PROGRAM, b"pool", b"\0\0", world.stranger, coin.mint, WSOL)
    for data in (real.data, real.data[:11] + bytes(world.stranger) + real.data[43:]):
        world.svm.set_account(own, Account(real.lamports, data, SWAP_PROGRAM))
        with refused("WrongSwapAccounts"):
            coin.step(swapped(coin.stepping(), pool_address(coin.mint), own))


def test_accounts_that_pump_fun_appends_later_reach_it(world, coin):
    coin.decide()
    call = coin.stepping()
    result = world.send(with_accounts(call, [*call.accounts, readonly(world.whale)], 18))
    inner = [call.instruction() for call in result.inner_instructions()[-1]]
    assert [len(call.accounts) for call in inner if call.data.hex().startswith("e1f7501e")] == [18]


def test_too_little_compute_fails_the_whole_step(world, coin):
    coin.decide()
    needed = world.svm.simulate_transaction(world.sign([coin.stepping()])).meta().compute_units_consumed()
    for units in [*range(1000, needed, 3000), needed - 1]:
        with pytest.raises(Refused):
            world.send(coin.stepping(), units=units)
    assert coin.state.tail.stands(world.now)
    assert coin.balance == Amounts(2 * SOL, 0)


@pytest.mark.parametrize("market", ["new curve", "pool", "pool at its lowest fee"])
@pytest.mark.parametrize("side", ["buy", "sell"])
def test_trading_around_a_step_loses_money(world, market, side):
    coin = world.launch(world.approve_trader(), seed=100_000 * SOL)
    coin.buy(20 * SOL) if market == "new curve" else coin.graduate()
    if market == "pool at its lowest fee":
        coin.buy(2000 * SOL)
    coin.give_pot(world.coins(coin.account_of(world.whale)) // 2)
    trader = world.whale
    for size in (SOL // 100, SOL, 5 * SOL):
        lamports, held = world.lamports(trader), world.coins(coin.account_of(trader))
        if side == "buy":
            bought = coin.buy(size) - held
            assert coin.act(1).fall.sol > 100 * BILL
            coin.sell(bought)
            assert world.lamports(trader) < lamports
        else:
            coin.sell(held * size // (20 * SOL))
            assert coin.act(2).fall.coin > 0
            assert coin.buy(world.lamports(trader) - lamports) < held


@pytest.mark.parametrize("lamports", [890_880, 50 * SOL])
def test_funding_a_launchs_addresses_does_not_block_it(world, lamports):
    coin = world.plan(world.approve())
    at = coin.at
    volumes = [volume_accumulator(program, at.pot) for program in (PUMP_PROGRAM, SWAP_PROGRAM)]
    for address in (
        coin.mint,
        at.companion,
        at.state,
        at.creator,
        at.pot,
        at.pot_coin,
        at.pot_wsol,
        *volumes,
    ):
        world.send(pay(world.whale, address, lamports))
    for instructions in coin.plan:
        world.send(*instructions, payer=world.launcher)
    world.send(pay(world.whale, at.pot, SOL))
    assert coin.act(2).after.coin > 0


def test_creating_the_pots_accounts_first_does_not_block_it(world):
    coin = world.plan(world.approve())
    pot, stranger = coin.at.pot, world.stranger
    world.send(*coin.plan.launch)
    world.send(*coin.plan.create, payer=world.launcher)
    volume = [tokens.paying(stranger), readonly(pot), tokens.writable(volume_accumulator(PUMP_PROGRAM, pot))]
    volume += map(readonly, (SYSTEM_PROGRAM, PUMP_EVENT_AUTHORITY, PUMP_PROGRAM))
    world.send(
        tokens.create_ata(stranger, pot, coin.mint, TOKEN_2022_PROGRAM),
        tokens.create_ata(stranger, pot, WSOL, TOKEN_PROGRAM),
        Instruction(PUMP_PROGRAM, discriminator("global:init_user_volume_accumulator"), volume),
    )
    world.send(swapped(coin.plan.open[0], world.launcher, stranger))
    assert coin.companion.opened_slot is not None


def test_whoever_opens_cannot_leave_the_pot_to_pay_its_own_rent(world, coin):
    late = world.plan(coin.script)
    world.send(*late.plan.launch)
    world.send(*late.plan.create, payer=world.launcher)
    own, existing = (volume_accumulator(PUMP_PROGRAM, one.at.pot) for one in (late, coin))
    with pytest.raises(Refused, match="ConstraintSeeds"):
        world.send(swapped(late.plan.open[0], own, existing))
