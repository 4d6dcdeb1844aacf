"""What the companion stops, whatever the script does with the pot's signature."""

import struct

import pytest
from solders.instruction import Instruction
from solders.system_program import ID as SYSTEM_PROGRAM
from solders.system_program import allocate, assign

from tailkeeper_sdk import tokens
from tailkeeper_sdk.companion import fees
from tailkeeper_sdk.companion.caps import Amounts, Caps
from tailkeeper_sdk.pump import curve
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM, TOKEN_PROGRAM, WSOL
from tests.programs.puppet import CLEAR, TAIL_AT, Puppet, resize, script_call, token_call, write
from tests.programs.svm import Refused, move_coins, pay, refused
from tests.programs.world import BILL, PROGRAM, SOL

SOL_CAP, COIN_CAP = 2 * SOL // 20, 10**12 // 20
OWNER, CLOSER = 2, 3


@pytest.fixture
def puppet(world):
    return Puppet(world)


def steal_coins(puppet, coins):
    return move_coins(puppet.at.pot_coin, puppet.thiefs_coins, puppet.mint, puppet.at.pot, coins)


def either_account(puppet, which):
    return (
        (TOKEN_2022_PROGRAM, puppet.at.pot_coin) if which == "coin" else (TOKEN_PROGRAM, puppet.at.pot_wsol)
    )


def test_it_may_take_exactly_the_caps(puppet):
    receipt = puppet.spend(puppet.take(SOL_CAP - BILL), steal_coins(puppet, COIN_CAP))
    assert receipt.fall == Amounts(SOL_CAP, COIN_CAP)


@pytest.mark.parametrize("lamports", [SOL_CAP - BILL + 1, 2 * SOL - BILL])
def test_it_cannot_take_more_sol(puppet, lamports):
    with refused("StepCapExceeded"):
        puppet.spend(puppet.take(lamports))


def test_it_cannot_move_or_burn_more_coins(puppet):
    for move in (steal_coins(puppet, COIN_CAP + 1), puppet.burn(COIN_CAP + 1)):
        with refused("StepCapExceeded"):
            puppet.spend(move)


def test_it_cannot_pass_the_day_cap(puppet):
    for _ in range(4):
        puppet.spend(puppet.take(80_000_000 - BILL))
    with refused("DayCapExceeded"):
        puppet.spend(puppet.take(80_000_001 - BILL))


def test_a_gain_in_sol_does_not_excuse_selling_every_coin(puppet):
    sell = curve.sell(
        puppet.coin.venue, puppet.mint, puppet.at.pot, TOKEN_2022_PROGRAM, tokens=10**12, min_lamports=0
    )
    with refused("StepCapExceeded"):
        puppet.spend(sell)


def test_it_cannot_take_the_pots_rent(world):
    puppet = Puppet(world, caps=Caps(10_000, 10_000))
    with refused("PotTampered"):
        puppet.spend(puppet.take(world.lamports(puppet.at.pot) - BILL))


def test_it_cannot_assign_the_pot_or_give_it_data(puppet):
    pot = puppet.at.pot
    for move in (assign({"pubkey": pot, "owner": puppet.coin.script}), allocate({"pubkey": pot, "space": 1})):
        with refused("PotTampered"):
            puppet.spend(move)


@pytest.mark.parametrize("which", ["coin", "wsol"])
@pytest.mark.parametrize("amount", [0, 2**64 - 1])
def test_it_cannot_set_a_delegate(puppet, which, amount):
    program, account = either_account(puppet, which)
    with refused("TokenAccountTampered"):
        puppet.spend(
            token_call(program, struct.pack("<BQ", 4, amount), account, puppet.thief, owner=puppet.at.pot)
        )


@pytest.mark.parametrize(("which", "role"), [("wsol", OWNER), ("wsol", CLOSER), ("coin", CLOSER)])
def test_it_cannot_hand_over_a_token_account(puppet, which, role):
    program, account = either_account(puppet, which)
    with refused("TokenAccountTampered"):
        puppet.spend(
            token_call(program, bytes([6, role, 1]) + bytes(puppet.thief), account, owner=puppet.at.pot)
        )


def test_it_cannot_add_an_extension_to_the_coin_account(puppet):
    memo_transfer = struct.pack("<H", 8)  # would make every purchase fail
    pot = puppet.at.pot
    accounts = [
        tokens.writable(puppet.at.pot_coin),
        tokens.paying(pot),
        tokens.readonly(SYSTEM_PROGRAM),
    ]
    reallocate = Instruction(TOKEN_2022_PROGRAM, b"\x1d" + memo_transfer, [*accounts, tokens.paying(pot)])
    with refused("TokenAccountTampered"):
        puppet.spend(reallocate)


def test_it_cannot_leave_a_token_account_closed(puppet):
    with refused("TokenAccountTampered"):
        puppet.spend(tokens.unwrap(puppet.at.pot))


def test_it_cannot_take_unsynced_lamports_by_closing_and_recreating(world, puppet):
    pot, wsol = puppet.at.pot, puppet.at.pot_wsol
    world.send(pay(world.whale, wsol, 10 * SOL))
    close_to_thief = token_call(TOKEN_PROGRAM, tokens.CLOSE_ACCOUNT, wsol, puppet.thief, owner=pot)
    with refused("StepCapExceeded"):
        puppet.spend(close_to_thief, tokens.create_ata(pot, pot, WSOL, TOKEN_PROGRAM))


def test_it_cannot_take_lamports_that_lie_in_the_coin_account(world, puppet):
    world.send(pay(world.whale, puppet.at.pot_coin, SOL))
    withdraw_excess = token_call(
        TOKEN_2022_PROGRAM, b"\x26", puppet.at.pot_coin, puppet.thief, owner=puppet.at.pot
    )
    with refused("TokenAccountTampered"):
        puppet.spend(withdraw_excess)


def test_wrapping_is_no_fall_and_what_is_wrapped_is_still_capped(puppet):
    pot, wsol = puppet.at.pot, puppet.at.pot_wsol
    assert puppet.spend(*tokens.wrap(pot, SOL)).fall == Amounts(BILL, 0)
    assert puppet.spend(pay(pot, wsol, SOL // 2)).fall == Amounts(BILL, 0)
    puppet.world.send(*tokens.wrap(puppet.thief, 0))
    loot = token_call(
        TOKEN_PROGRAM, struct.pack("<BQ", 3, SOL), wsol, tokens.wsol_ata(puppet.thief), owner=pot
    )
    with refused("StepCapExceeded"):
        puppet.spend(loot)


def test_sol_hidden_in_the_coin_account_counts_as_spent(puppet):
    with refused("StepCapExceeded"):
        puppet.spend(pay(puppet.at.pot, puppet.at.pot_coin, SOL))


@pytest.mark.parametrize("lamports", [0, BILL - 1, BILL + 1])
def test_it_cannot_dodge_or_inflate_the_bill(puppet, lamports):
    puppet.coin.decide()
    with refused("WrongBill"):
        puppet.run(puppet.bill(lamports), CLEAR)


@pytest.mark.parametrize("moves", [[], [CLEAR, write(TAIL_AT + 24, b"\0")]], ids=["kept", "seq rewound"])
def test_it_must_clear_the_decision_and_nothing_else(puppet, moves):
    puppet.coin.decide()
    with refused("DecisionNotCleared"):
        puppet.run(puppet.bill(), *moves)


def test_it_cannot_revive_a_spent_decision(puppet):
    puppet.spend()
    puppet.forge(TAIL_AT, b"\xa6")
    with refused("AlreadySpent"):
        puppet.run(puppet.bill(), CLEAR)


@pytest.mark.parametrize("void", [False, True], ids=["none", "void"])
def test_it_cannot_spend_with_no_standing_decision(world, puppet, void):
    if void:
        puppet.coin.decide()
        world.wait(61)
    for move in (pay(puppet.at.pot, puppet.at.state, 1), puppet.burn(1)):
        with refused("SpentWithoutDecision"):
            puppet.run(move)
    with refused("WrongBill"):
        puppet.run(puppet.bill())


def test_it_cannot_plant_a_decision_while_it_holds(puppet):
    with refused("TailTampered"):
        puppet.run(write(TAIL_AT, b"\xa6\x01"))


def test_it_cannot_change_the_header_or_the_states_size(puppet):
    for move in (write(48, bytes(puppet.thief)), write(16, bytes(32)), write(0, b"\0"), resize(TAIL_AT + 65)):
        with refused("StateTampered"):
            puppet.run(move)


def test_it_cannot_keep_a_replaced_key_or_spend_its_decision(world, puppet):
    puppet.coin.decide()
    world.replace_agent("second agent")
    with refused("StateTampered"):
        puppet.run(puppet.bill(), CLEAR)
    puppet.forge(48, bytes(world.agent))
    with refused("TailTampered"):
        puppet.run()
    with refused("SpentWithoutDecision"):
        puppet.run(write(TAIL_AT, bytes(64)), puppet.burn(1))


def test_it_gets_no_signature_but_the_pots(world, puppet):
    puppet.coin.decide()
    for victim in (world.keeper, puppet.at.creator):
        with pytest.raises(Refused, match="PrivilegeEscalation"):
            puppet.run(puppet.bill(), pay(victim, puppet.thief, 1), CLEAR)


def test_it_cannot_hide_a_theft_behind_a_split(world, puppet):
    world.send(pay(world.whale, puppet.at.creator, 10 * SOL))
    with pytest.raises(Refused, match="ReentrancyNotAllowed"):
        puppet.spend(fees.split(PROGRAM, puppet.coin.companion), puppet.take(SOL))


def test_its_pot_cannot_step_another_coins_script(world, puppet, coin):
    """Neither as that coin's pot, nor for its own mint with that coin's state."""
    for mint, error in ((coin.mint, "NotThePot"), (puppet.mint, "WrongState")):
        with refused(error):
            puppet.spend(script_call(coin, tokens.paying(puppet.at.pot), mint))
