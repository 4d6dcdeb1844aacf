"""The step, with honest scripts."""

import pytest

from benchmarks import decide as benchmark
from tailkeeper_sdk import tokens
from tailkeeper_sdk.bundled import COMPANION, STARTER
from tailkeeper_sdk.companion.caps import Amounts, Caps
from tailkeeper_sdk.companion.receipts import Receipt
from tailkeeper_sdk.companion.step import HOLD_COMPUTE_UNITS
from tailkeeper_sdk.declarations.catalog import max_holders
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.tail import Tail
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM, Mint
from tests.programs.svm import Refused, pay, refused
from tests.programs.world import BILL, HOUR, SOL, TREASURY

BURN, KEEP = 1, 2


def supply(coin):
    return Mint.from_bytes(coin.world.data(coin.mint)).supply


def assert_holds(coin):
    before = coin.balance, coin.world.lamports(TREASURY), coin.state.tail
    assert coin.step() is None
    assert (coin.balance, coin.world.lamports(TREASURY), coin.state.tail) == before


def test_a_decision_is_spent_once_and_leaves_a_receipt(world, coin):
    decision = coin.decide(KEEP)
    standing, treasury = world.data(coin.at.state), world.lamports(TREASURY)
    world.wait(5)
    receipt = coin.step()

    after = Amounts(1_900_000_000, world.coins(coin.at.pot_coin))
    assert after.coin > 0
    assert receipt == Receipt(
        1,
        coin.mint,
        world.agent,
        1,
        KEEP,
        2,
        decision.record_hash,
        BILL,
        world.now,
        Amounts(2 * SOL, 0),
        after,
    )
    assert world.lamports(TREASURY) == treasury + BILL
    assert world.data(coin.at.state) == standing[:-64] + b"\0" + standing[-63:]
    companion = coin.companion
    assert (companion.receipts, companion.last_seq, companion.last_spent_at) == (1, 1, world.now)
    assert_holds(coin)
    assert coin.act(KEEP).number == 2


def test_with_no_decision_it_holds(coin):
    assert_holds(coin)


def test_a_decision_stands_through_its_last_second_and_is_then_void(world, coin):
    coin.decide(until=world.now + 30)
    world.wait(30)
    assert coin.step()
    coin.decide(until=world.now + 30)
    world.wait(31)
    assert_holds(coin)


def test_a_decision_that_arrives_late_is_never_written(world, coin):
    late = coin.deciding(coin.decision(until=world.now + 30))
    world.wait(31)
    with refused("UntilPassed"):
        world.send(late)
    assert_holds(coin)


@pytest.mark.parametrize(("option", "size"), [(0, 0), (3, 0), (255, 2), (BURN, 3), (KEEP, 255)])
def test_an_unknown_code_or_size_is_billed_and_does_nothing(coin, option, size):
    assert coin.act(option, size).after == Amounts(2 * SOL - BILL, 0)
    assert supply(coin) == 10**15


def test_a_script_without_a_declaration_always_holds(world):
    coin = world.launch(world.approve(declaration_hash=None))
    assert_holds(coin)
    coin.decide()
    assert_holds(coin)


@pytest.mark.parametrize("graduated", [False, True])
@pytest.mark.parametrize("option", [BURN, KEEP])
def test_the_starter_buys_at_three_sizes(world, graduated, option):
    coin = world.launch(world.approve(), seed=SOL)
    if graduated:
        coin.graduate()
    for size, quarters in enumerate([1, 2, 4]):
        minted = supply(coin)
        receipt = coin.act(option, size)
        budget = (receipt.before.sol // 20 - BILL) * quarters // 4
        assert budget - 3 <= receipt.fall.sol - BILL <= budget  # the programs round a purchase down
        kept, burnt = receipt.after.coin - receipt.before.coin, minted - supply(coin)
        assert (kept > 0, burnt > 0) == (option == KEEP, option == BURN)


@pytest.mark.parametrize(
    ("seed", "caps", "bill", "paid"),
    [
        (SOL, Caps(500, 2000), 2**32 - 1, SOL // 100),
        (SOL, Caps(10, 2000), 2**32 - 1, SOL // 1000),
        (SOL, Caps(500, 2000), 0, 0),
        (0, Caps(500, 2000), BILL, 0),
    ],
)
def test_the_bill_is_the_least_of_itself_a_hundredth_and_the_allowance(world, seed, caps, bill, paid):
    coin = world.launch(world.approve(caps=caps), seed=seed)
    treasury = world.lamports(TREASURY)
    assert coin.act(bill=bill).bill == paid == world.lamports(TREASURY) - treasury


def test_the_day_cap_runs_out_and_comes_back(world, coin):
    falls = [coin.act(KEEP).fall.sol for _ in range(5)]
    assert 400_000_000 - 3 <= sum(falls) <= 400_000_000
    world.wait(24 * HOUR)
    assert coin.act(KEEP).fall.sol <= 3
    world.wait(HOUR)
    assert coin.act(KEEP).fall.sol > 79_000_000


def test_the_compiled_caps_bind_where_the_approved_ones_are_looser(world):
    coin = world.launch(world.approve(caps=Caps(10_000, 10_000)))
    assert coin.act(KEEP).fall.sol == 2 * SOL // 20


def test_a_failed_trade_leaves_the_decision_standing_and_unbilled(world, coin):
    coin.complete()
    coin.decide()
    treasury = world.lamports(TREASURY)
    with pytest.raises(Refused, match="BondingCurveComplete"):
        coin.step()
    assert coin.state.tail.stands(world.now)
    assert world.lamports(TREASURY) == treasury
    coin.migrate()
    assert coin.step().fall.sol > BILL


def test_a_replaced_keys_decision_is_never_spent(world, coin):
    coin.act(seq=60_000)
    coin.decide()
    leaked, before = world.agent, coin.balance
    world.replace_agent("second agent")
    world.send(coin.deciding(coin.decision(), agent=leaked))  # the script has not heard yet

    assert coin.step() is None
    assert (coin.balance, coin.state.agent, coin.state.tail) == (
        before,
        world.agent,
        Tail.from_bytes(bytes(64)),
    )
    with refused("NotTheAgentKey"):
        world.send(coin.deciding(coin.decision(), agent=leaked))
    receipt = coin.act(seq=1)
    assert (receipt.number, receipt.seq, receipt.agent) == (2, 1, world.agent)


def test_revocation_stops_steps_until_it_is_undone(world, coin):
    coin.decide()
    world.revoke(coin.script)
    with refused("Revoked"):
        coin.step()
    world.revoke(coin.script, revoked=False)
    assert coin.step()


@pytest.mark.parametrize("graduated", [False, True])
@pytest.mark.parametrize("synced", [False, True])
def test_a_pot_that_holds_only_wrapped_sol_still_pays_and_buys(world, graduated, synced):
    coin = world.launch(world.approve(), seed=0)
    if graduated:
        coin.graduate()
    world.send(pay(world.whale, coin.at.pot_wsol, SOL))
    if synced:
        world.send(tokens.wrap(coin.at.pot, 0)[-1])
    receipt = coin.act(KEEP)
    assert receipt.before.sol == SOL
    assert SOL // 20 - 3 <= receipt.fall.sol <= SOL // 20


@pytest.mark.parametrize("graduated", [False, True])
def test_a_sale_counts_against_the_coin_and_its_proceeds_refund_nothing(world, graduated):
    coin = world.launch(world.approve_trader())
    coin.graduate() if graduated else coin.buy(10 * SOL)
    coin.give_pot(10**12)
    receipt = coin.act(2)
    assert receipt.after.sol > receipt.before.sol
    assert receipt.fall == Amounts(BILL, 10**12 // 20) == coin.companion.spending.spent(world.now)
    assert coin.state.own == b"\0\0\1"


@pytest.mark.parametrize("graduated", [False, True])
def test_a_trade_of_dust_is_skipped_and_never_fails_the_step(world, graduated):
    coin = world.launch(world.approve_trader(), seed=0)
    coin.graduate() if graduated else coin.buy(SOL)
    traded = []
    for digits in range(1, 8):
        world.send(pay(world.whale, coin.at.pot, 3 * 10**digits))
        coin.give_pot(3 * 10**digits)
        traded += [coin.act(2, bill=0).fall.coin > 0, coin.act(1, bill=0).fall.sol > 0]
        world.wait(25 * HOUR)
    assert (traded[:2], traded[-2:]) == ([False, False], [True, True])


def test_a_burn_stops_at_the_coins_cap(world):
    coin = world.launch(world.approve_trader())
    coin.buy(SOL)
    coin.give_pot(10**12)
    assert coin.act(3).fall.coin == 10**12 // 20 == 10**15 - supply(coin)


@pytest.mark.parametrize("option", [1, 5])
def test_a_steps_buys_together_stay_within_the_markets_depth(world, option):
    coin = world.launch(world.approve_trader(), seed=500 * SOL)
    assert coin.act(option).fall.sol - BILL == 30 * SOL * 75 // 10_000


@pytest.mark.parametrize("swap_accounts", [False, True])
def test_only_the_keeper_spends_a_decision_on_holders_and_all_that_fit_are_paid(world, swap_accounts):
    count = max_holders(swap_accounts=swap_accounts)
    coin = world.launch(world.approve_trader(holders_per_step=count, swap_accounts=swap_accounts))
    coin.graduate()
    coin.give_pot(10**12)
    owners = [world.key(f"holder {n}") for n in range(count)]
    for owner in owners:
        world.send(tokens.create_ata(world.keeper, owner, coin.mint, TOKEN_2022_PROGRAM))
    holders = [coin.account_of(owner) for owner in owners]

    assert coin.step(coin.stepping(world.stranger)) is None
    coin.decide(4)
    with refused("NotTheKeeper"):
        coin.step(coin.stepping(world.stranger, holders))
    with refused("NotAHolder"):
        coin.step(coin.stepping(holders=[world.stranger]))
    with pytest.raises(BadInput, match=f"at most {count} holders"):
        coin.stepping(holders=[*holders, world.stranger])
    coin.step(coin.stepping(holders=holders))
    assert {world.coins(holder) for holder in holders} == {10**12 // 20 // count}


def test_steps_cost_no_more_compute_than_they_did():
    units = benchmark.step_units(COMPANION.binary, STARTER.binary, coins=10)
    holds = units.pop(benchmark.HOLD) + units.pop(benchmark.HOLD_READY_TO_TRADE)
    assert max(holds) < min(18_000, HOLD_COMPUTE_UNITS)
    assert max(map(max, units.values())) < 39_000
