import pytest
from solders.account import Account
from solders.system_program import ID as SYSTEM_PROGRAM

from tailkeeper_sdk.companion import fees, launch
from tailkeeper_sdk.companion.accounts import MAX_STATE_BYTES, RETIRE_IDLE_S, RETIRE_REVOKED_S
from tailkeeper_sdk.companion.caps import Amounts
from tailkeeper_sdk.companion.launch import MAX_TEXT_BYTES_WITH_BUY, FirstBuy
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.localnet.genesis import CURVE_SETTINGS
from tailkeeper_sdk.pump import curve
from tailkeeper_sdk.pump.addresses import curve_address
from tailkeeper_sdk.tail import ScriptState, Tail
from tailkeeper_sdk.tokens import TOKEN_PROGRAM, Mint, readonly
from tests.programs.svm import Refused, pay, refused, swapped
from tests.programs.world import DAY, PROGRAM, SOL, START


@pytest.fixture
def planned(world):
    """Its first transaction has landed."""
    coin = world.plan(world.approve())
    world.send(*coin.plan.launch)
    return coin


def test_a_launch_leaves_an_empty_pot_that_is_ready_to_decide(world):
    coin = world.launch(world.approve(), seed=0)
    c = coin.companion
    assert (c.mint, c.script, c.launcher, c.payee) == (
        coin.mint,
        coin.script,
        world.launcher,
        world.key("payee"),
    )
    assert (c.pot_bps, c.opened_slot, c.launched_at) == (7000, world.svm.get_clock().slot, START)
    assert (c.receipts, c.last_spent_at, c.retired, c.agent) == (0, None, False, world.agent)
    assert coin.state == ScriptState(coin.mint, world.agent, b"", Tail.from_bytes(bytes(64)))
    assert world.svm.get_account(coin.at.state).owner == coin.script
    assert coin.balance == Amounts(0, 0)


def test_the_longest_text_with_a_first_buy_fills_the_transaction(world):
    script, first_buy = world.approve(), FirstBuy(CURVE_SETTINGS, SOL)
    uri = "u" * (MAX_TEXT_BYTES_WITH_BUY - 5)
    coin = world.launch(script, uri=uri, first_buy=first_buy)
    assert len(bytes(world.sign(coin.plan.create, world.launcher))) == 1232
    assert world.coins(coin.account_of(world.launcher)) > 0
    with pytest.raises(BadInput, match="must be 2 bytes shorter"):
        world.plan(script, uri=uri + "é", first_buy=first_buy)
    world.launch(script, name="n" * 32, symbol="s" * 13, uri="u" * 200)


def test_a_mint_is_bound_once_and_with_its_signature(world, planned):
    with pytest.raises(Refused, match="already in use"):
        world.send(*planned.plan.launch)
    other = world.plan(planned.script)
    with pytest.raises(Refused, match="AccountNotSigner"):
        world.send(swapped(other.plan.launch[0], other.mint, readonly(other.mint)))


def test_a_launch_needs_a_live_approval_a_real_share_and_a_payee_that_can_be_paid(world):
    script = world.approve()
    with refused("InvalidShare"):
        world.launch(script, pot_bps=10_001)
    with pytest.raises(Refused, match="ConstraintMut"):
        world.launch(script, payee=SYSTEM_PROGRAM)
    world.revoke(script)
    with refused("Revoked"):
        world.launch(script)


def test_the_launcher_gets_everything_back_while_the_mint_does_not_exist(world):
    coin, before = world.plan(world.approve()), world.lamports(world.launcher)
    world.send(*coin.plan.launch, pay(world.launcher, coin.at.pot, SOL), pay(world.stranger, coin.mint, SOL))
    with refused("NotTheLauncher"):
        world.send(launch.close_launch(PROGRAM, launcher=world.stranger, mint=coin.mint))
    world.send(launch.close_launch(PROGRAM, launcher=world.launcher, mint=coin.mint))
    assert world.lamports(world.launcher) == before
    assert not world.data(coin.at.companion)


def test_a_launch_cannot_be_closed_once_the_mint_exists(world, planned):
    world.send(*planned.plan.create)
    close = launch.close_launch(PROGRAM, launcher=world.launcher, mint=planned.mint)
    with refused("MintExists"):
        world.send(close)
    with refused("WrongAccount"):
        world.send(swapped(close, planned.mint, world.stranger))


def test_open_needs_this_mints_curve_with_this_creator(world, planned):
    other = world.launch(planned.script)
    with refused("NotAnOrdinaryCurve"):
        world.send(*planned.plan.open)
    world.send(curve.create(planned.mint, world.launcher, world.launcher, "Coin", "C", "ipfs://c"))
    with refused("WrongCreator"):
        world.send(*planned.plan.open)
    with refused("NotAnOrdinaryCurve"):
        world.send(swapped(planned.plan.open[0], curve_address(planned.mint), curve_address(other.mint)))


@pytest.mark.parametrize(
    "at", [81, 82, 83, 124], ids=["mayhem", "cashback", "another quote", "holder rewards"]
)
def test_open_refuses_a_curve_that_is_not_ordinary(world, planned, at):
    world.send(*planned.plan.create)
    data = world.data(curve_address(planned.mint))
    world.write(curve_address(planned.mint), data[:at] + b"\1" + data[at + 1 :])
    with refused("NotAnOrdinaryCurve"):
        world.send(*planned.plan.open)


def test_open_refuses_a_legacy_mint(world, planned):
    world.send(*planned.plan.create)
    world.svm.set_account(planned.mint, Account(SOL, world.data(planned.mint)[:82], TOKEN_PROGRAM))
    with refused("NotAnOrdinaryCurve"):
        world.send(*planned.plan.open)


def test_nothing_runs_before_open_and_open_runs_once(world, planned):
    world.send(*planned.plan.create)
    for call in (planned.stepping(), fees.split(PROGRAM, planned.companion)):
        with refused("NotOpen"):
            world.send(call)
    planned.graduate()  # which does not keep it from opening
    world.send(*planned.plan.open)
    with refused("AlreadyOpen"):
        world.send(*planned.plan.open)


def test_the_approved_state_size_must_be_the_compiled_one(world):
    with refused("WrongStateSize"):
        world.launch(world.approve(state_bytes=MAX_STATE_BYTES))


def retire(coin):
    coin.world.send(launch.retire(PROGRAM, coin.companion), payer=coin.world.launcher)


def test_retirement_waits_90_days_from_the_last_spent_decision(world, coin):
    world.wait(80 * DAY)
    coin.act()
    assert coin.companion.retirable_at(coin.approval) == world.now + RETIRE_IDLE_S
    world.wait(90 * DAY - 1)
    coin.step()  # a hold does not count
    with refused("TooSoonToRetire"):
        retire(coin)
    world.wait(1)
    with refused("NotTheLauncher"):
        world.send(swapped(launch.retire(PROGRAM, coin.companion), world.launcher, world.admin))
    retire(coin)
    assert coin.companion.retired


def test_retirement_waits_7_days_of_unbroken_revocation(world, coin):
    world.revoke(coin.script)
    world.wait(8 * DAY)
    world.revoke(coin.script, revoked=False)
    with refused("TooSoonToRetire"):
        retire(coin)
    world.revoke(coin.script)
    assert coin.companion.retirable_at(coin.approval) == world.now + RETIRE_REVOKED_S
    world.wait(7 * DAY - 1)
    with refused("TooSoonToRetire"):
        retire(coin)
    world.wait(1)
    retire(coin)
    world.revoke(coin.script, revoked=False)
    for call in (coin.stepping(), launch.retire(PROGRAM, coin.companion)):
        with refused("Retired"):
            world.send(call)


def test_another_scripts_revocation_retires_nothing(world, coin):
    other = world.launch(world.approve_trader())
    world.revoke(other.script)
    world.wait(7 * DAY)
    own, theirs = (launch.retire(PROGRAM, one.companion) for one in (coin, other))
    with refused("WrongAccount"):
        world.send(swapped(own, own.accounts[1].pubkey, theirs.accounts[1].pubkey))


def test_a_retired_pot_is_emptied_with_no_key_of_the_operators(world, coin):
    payee, accounts = world.key("payee"), (coin.at.pot, coin.at.pot_coin, coin.at.pot_wsol)
    kept = coin.act(2).after.coin
    world.send(pay(world.whale, coin.at.pot_wsol, SOL))
    held = sum(map(world.lamports, accounts))
    world.wait(90 * DAY)
    retire(coin)
    assert (world.lamports(payee), sum(map(world.lamports, accounts))) == (held, 0)
    assert Mint.from_bytes(world.data(coin.mint)).supply == 10**15 - kept

    coin.buy(SOL)
    world.send(pay(world.whale, coin.at.pot, SOL))
    later = coin.waiting.lamports
    coin.sweep()
    assert later > 0
    assert (world.lamports(payee), world.lamports(coin.at.pot)) == (held + later + SOL, 0)


def test_a_companion_that_could_never_open_can_be_retired(world, planned):
    world.send(*planned.plan.create)
    world.send(pay(world.launcher, planned.at.pot, SOL))
    world.revoke(planned.script)
    with refused("Revoked"):
        world.send(*planned.plan.open)
    planned.buy(SOL)
    world.wait(7 * DAY)
    retire(planned)
    waiting = planned.waiting.lamports
    planned.sweep()
    assert world.lamports(world.key("payee")) == SOL + waiting
