import asyncio
import csv

import pytest
from solders.pubkey import Pubkey

from tailkeeper.desks import paper
from tailkeeper.store import trades
from tailkeeper.trading.export import ledger_csv
from tailkeeper_sdk.tape import Priced
from tailkeeper_sdk.tokens import wsol_ata
from tests.localnet.client import SOL
from tests.trading.rig import HOUR, HastyClock, running
from tests.wire import eventually


async def bought(rig, deposit=SOL):
    desk, mint = await rig.desk(deposit), rig.whale.coin()
    assert (await rig.call(desk, mint)).unbought is None
    return desk, mint


async def test_a_call_is_bought_and_keeps_its_trade(rig):
    desk, mint = await rig.desk(), rig.whale.coin()
    call = await rig.call(desk, mint)
    buy, view = await rig.trade(desk, id=call.trade_id), await rig.balanced(desk)
    assert (buy.kind, buy.status, buy.call_id, buy.tokens) == (
        *("buy", "landed", call.id),
        rig.whale.tokens(desk.address, mint),
    )
    assert view.invested == -buy.lamports == SOL - view.balance
    assert (view.limits.day_used, view.withdrawable.principal) == (SOL // 20, view.balance - SOL // 50)
    assert await rig.database.read(trades.count_since, 0) == 1
    assert (await eventually(lambda: rig.trading.holdings(desk.mint)))[0][:2] == (mint, "CALLED")


async def test_a_desk_that_is_not_armed_only_calls(rig):
    desk, armed, mint = await rig.desk(armed=False), await rig.desk(), rig.whale.coin()
    rig.trading.called(await rig.record_call(desk, mint))
    await rig.call(armed, mint)
    assert [line.kind for line in await rig.ledger(desk)] == ["deposit"]


async def test_a_stop_sells_everything_and_the_loss_comes_off_the_principal(rig):
    desk, mint = await bought(rig)
    await rig.trading.set_mode(desk.mint, "calls")
    rig.whale.move(mint, 0.7)
    sale, view = await rig.trade(desk, kind="sell"), await rig.balanced(desk)
    assert (sale.why, view.positions, rig.whale.tokens(desk.address, mint)) == ("stop", [], None)
    assert view.principal == view.balance == SOL + sale.result < SOL
    assert view.limits.loss_used == -sale.result


async def test_half_is_sold_at_a_profit_and_the_rest_trails_its_peak_across_a_restart(whale, tmp_path):
    async with running(whale, tmp_path) as rig:
        desk, mint = await bought(rig)
        whale.move(mint, 1.6)
        half, buy = await rig.trade(desk, why="take_profit"), await rig.trade(desk, kind="buy")
        assert half.tokens == -(buy.tokens // 2)
        whale.move(mint, 2)

        async def peak_is_stored():
            held = (await rig.database.read(trades.wallet, desk.mint)).positions[mint]
            return held.peak > 3 * held.entry

        await eventually(peak_is_stored)
    whale.move(mint, 0.69)
    async with running(whale, tmp_path) as rig:
        rest, view = await rig.trade(desk, why="trail"), await rig.balanced(desk)
    assert half.tokens + rest.tokens == -buy.tokens
    assert (view.principal, view.profit) == (SOL, half.result + rest.result)
    assert view.locked_earnings == view.profit > 0 == view.withdrawable.earnings


async def test_the_end_of_the_window_sells_and_paper_fills_agree_with_real_ones(rig):
    desk, first = await bought(rig)  # which pays the rent that a wallet owes pump.fun once
    mint, rules = rig.whale.coin(), rig.settings.follow_rules.paper

    def advanced(trade, now):
        reserves = rig.whale.curve(Pubkey.from_string(mint)).reserves
        return paper.advance(trade, rules, reserves, read_at=now, now=now, closes_at=100)

    on_paper = advanced(paper.Paper(0), 0)
    await rig.call(desk, mint)
    rig.whale.move(mint, 1.2)
    sold = advanced(advanced(on_paper, 100), 200)
    rig.clock.ahead = 2 * HOUR
    buy, sale = await rig.trade(desk, kind="buy", mint=mint), await rig.trade(desk, why="window", mint=mint)
    rent = 2_074_080
    pairs = [
        (on_paper.tokens, buy.tokens),
        (on_paper.cost, -buy.lamports - rent),
        (sold.proceeds, sale.lamports - rent),
    ]
    assert all(expected == pytest.approx(real, rel=0.01) for expected, real in pairs), pairs
    await rig.trade(desk, why="window", mint=first)


async def test_a_position_waits_out_the_migration_and_gifts_are_not_sold_with_it(rig):
    desk, mint = await bought(rig)
    own, whale = Pubkey.from_string(desk.address), rig.whale
    whale.give(desk.address, mint, 5_000_000)
    whale.give_wrapped(desk.address, SOL)
    wrapped = whale.balance(wsol_ata(own))
    whale.buy_out(mint)
    await eventually(lambda: (launch := rig.market.get(mint)) and launch.graduated)
    await asyncio.sleep(0.3)
    assert not (await rig.view(desk)).positions[0].stuck
    whale.migrate(mint)
    sale, view = await rig.trade(desk, kind="sell"), await rig.balanced(desk)
    assert (sale.why, sale.status, whale.tokens(own, mint)) == ("graduated", "landed", 5_000_000)
    assert (view.income, view.principal) == (wrapped, SOL)
    assert 0 < view.profit == sale.result < SOL // 2
    assert await rig.log(desk, "alert") == []


async def test_the_model_sells_a_share_of_a_position(rig):
    desk, mint = await bought(rig)
    held = rig.whale.tokens(desk.address, mint)
    rig.trading.sell(desk.mint, mint, 40)
    assert (await rig.trade(desk, why="model")).tokens == -(held * 40 // 100)
    assert (await rig.balanced(desk)).positions[0].selling is None


async def test_a_pushed_price_sells_without_waiting_for_the_next_check(whale, tmp_path):
    class Unhurried(HastyClock):
        async def sleep(self, seconds):
            await asyncio.Future()

    async with running(whale, tmp_path) as rig:
        desk, mint = await bought(rig)
    async with running(whale, tmp_path, clock=Unhurried()) as rig:
        await eventually(lambda: (launch := rig.market.get(mint)) and launch.market_cap)
        whale.move(mint, 0.5)
        now, slot = whale.curve(Pubkey.from_string(mint)), whale("getSlot", {"commitment": "confirmed"})
        rig.market.apply(
            Priced(rig.clock.now(), mint, now.virtual_sol, now.virtual_tokens, now.real_tokens, slot)
        )
        assert (await rig.trade(desk, kind="sell")).why == "stop"


async def test_a_call_that_is_not_bought_stands_with_its_reason(rig):
    poor, desk, mint = await rig.desk(SOL // 50), await rig.desk(), rig.whale.coin()
    assert (await rig.call(poor, mint)).unbought == "reserve"
    call = await rig.record_call(desk, mint)
    rig.whale.move(mint, 1.12)
    rig.trading.called(call)
    assert (await rig.answered(call)).unbought == "price_moved"
    for ahead in (61, -3_600):  # the second call is from before the clock was set back
        call = await rig.record_call(desk, mint)
        rig.clock.ahead = ahead
        rig.trading.called(call)
        assert (await rig.answered(call)).unbought == "stale_call"
    calls = [
        await rig.record_call(desk, each) for each in (mint, mint, *(rig.whale.coin() for _ in range(3)))
    ]
    for call in calls:
        rig.trading.called(call)
    reasons = [(await rig.answered(call)).unbought for call in calls]
    assert reasons == [None, "already_held", None, None, "positions"]


async def test_desks_that_race_for_one_coin_share_its_limit(whale, tmp_path):
    async with running(whale, tmp_path, trade_coin_sol=0.12) as rig:
        desks, mint = [await rig.desk() for _ in range(4)], whale.coin()
        calls = [await rig.record_call(desk, mint) for desk in desks]
        for call in calls:
            rig.trading.called(call)
        assert [(await rig.answered(call)).unbought for call in calls].count("coin_limit") == 1
        assert sorted([(await rig.view(desk)).limits.day_used // 10**7 for desk in desks]) == [0, 2, 5, 5]


async def test_the_day_and_loss_limits_outlast_a_restart(whale, tmp_path):
    limits = {"trade_day_sol": 0.05, "trade_day_loss_sol": 0.01}
    async with running(whale, tmp_path, **limits) as rig:
        desk, mint = await bought(rig)
    async with running(whale, tmp_path, **limits) as rig:
        assert (await rig.call(desk, whale.coin())).unbought == "day_limit"
        whale.move(mint, 0.5)
        await rig.trade(desk, why="stop")
        assert "loss limit" in (await rig.log(desk, "alert"))[0]
    async with running(whale, tmp_path, **limits) as rig:
        rig.clock.ahead = 23 * HOUR
        assert (await rig.call(desk, mint)).unbought == "loss_limit"
        rig.clock.ahead = 24 * HOUR
        assert (await rig.call(desk, mint)).unbought is None


async def test_the_ledger_exports_as_csv_that_sums_to_the_balance(rig):
    desk = await rig.desk()
    call = await rig.record_call(desk, rig.whale.coin(), ticker="1E9")
    rig.trading.called(call)
    await rig.answered(call)
    text = "".join([part async for part in ledger_csv(rig.database, desk.mint)])
    rows = list(csv.DictReader(text.splitlines()))
    assert [(row["kind"], row["ticker"]) for row in rows] == [("buy", "'1E9"), ("deposit", "")]
    assert sum(int(row["lamports"]) for row in rows) == rig.whale.balance(desk.address)
