import asyncio

import pytest
from solders.keypair import Keypair
from solders.pubkey import Pubkey

from tailkeeper.trading import creator_fees, holdings
from tailkeeper.trading.reasons import Refused
from tailkeeper_sdk.pump import curve
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM, create_ata
from tests.localnet.client import SOL, pay
from tests.trading.rig import HOUR, running
from tests.wire import eventually


async def refusal(request):
    with pytest.raises(Refused) as refused:
        await request
    return refused.value.reason


async def test_the_principal_goes_back_to_the_dev_at_once_and_whole(rig):
    desk = await rig.desk()
    before = rig.whale.balance(desk.dev.pubkey())
    assert await refusal(rig.withdraw(desk, SOL + 1)) == "not_withdrawable"
    assert await refusal(rig.withdraw(desk, SOL - 1)) == "leaves_dust"
    assert await refusal(rig.withdraw(desk, 5_000)) == "too_small"
    paid = [await rig.withdraw(desk, amount) for amount in (SOL // 4, SOL // 4, None)]
    assert [trade.lamports for trade in paid] == [-SOL // 4, -SOL // 4, -SOL // 2]
    assert rig.whale.balance(desk.dev.pubkey()) == before + SOL - sum(trade.fee for trade in paid)
    assert (await rig.balanced(desk)).balance == 0


async def test_what_others_send_is_never_traded_and_unlocks_slowly(rig):
    desk = await rig.desk(0)
    own, stranger = Pubkey.from_string(desk.address), rig.whale.key
    rig.whale.send([pay(desk.dev, own, SOL // 100), pay(stranger, own, 10 * SOL)], desk.dev, stranger)
    view = await rig.balanced(desk)
    assert (view.principal, view.income, view.trading_sol) == (SOL // 100, 10 * SOL, 0)
    assert (await rig.call(desk, rig.whale.coin())).unbought == "reserve"
    rig.clock.ahead = 71.9 * HOUR
    assert (await rig.withdraw(desk)).lamports == -SOL // 100
    for hours in (72, 96.1):
        assert await refusal(rig.withdraw(desk, SOL // 1000)) == "not_withdrawable"
        rig.clock.ahead = hours * HOUR
        assert (await rig.withdraw(desk)).lamports == -SOL // 2


async def test_withdrawals_at_once_cannot_overdraw_and_a_repeated_key_pays_once(rig):
    desk = await rig.desk()
    await rig.send(desk, rig.whale.key, 5 * SOL)
    ends = await asyncio.gather(*(rig.withdraw(desk, SOL * 3 // 5) for _ in range(4)), return_exceptions=True)
    assert sorted(getattr(end, "reason", "paid") for end in ends) == [*["not_withdrawable"] * 3, "paid"]
    same = await asyncio.gather(*(rig.withdraw(desk, SOL // 10, key="the-same-key") for _ in range(3)))
    assert len(set(same)) == 1
    assert (await rig.balanced(desk)).balance == 5 * SOL + SOL * 3 // 10


@pytest.mark.parametrize("buy_first", [True, False])
async def test_a_withdrawal_that_races_a_buy_never_reaches_the_earnings(rig, buy_first):
    desk = await rig.desk()
    await rig.send(desk, rig.whale.key, 5 * SOL)
    call = await rig.record_call(desk, rig.whale.coin())

    withdrawing = rig.withdraw(desk)
    if not buy_first:
        withdrawing = asyncio.create_task(withdrawing)
    rig.trading.called(call)
    if buy_first:
        await asyncio.sleep(0)
    await withdrawing
    call, view = await rig.answered(call), await rig.balanced(desk)
    assert (call.unbought, view.balance - 5 * SOL) == ((None, SOL // 50) if buy_first else ("reserve", 0))
    assert view.income == 5 * SOL


async def test_tokens_are_earnings_too_and_empty_accounts_are_closed(whale, tmp_path, monkeypatch):
    monkeypatch.setattr(holdings, "RECOUNT_S", 0)
    monkeypatch.setattr(holdings, "CHECK_S", 5)
    async with running(whale, tmp_path) as rig:
        desk, mint, other = await rig.desk(SOL // 1000), whale.coin(), whale.coin()
        whale.give(desk.address, mint, 1_000_000)
        await rig.until(desk, lambda view: view.tokens)
        assert await refusal(rig.withdraw(desk, mint=mint)) == "not_withdrawable"
        rig.clock.ahead = 72 * HOUR
        assert await refusal(rig.withdraw(desk, mint=mint)) == "no_sol_for_fees"
        await rig.send(desk, desk.dev, SOL)
        paid = await rig.withdraw(desk, mint=mint)
        assert (paid.tokens, whale.tokens(desk.dev.pubkey(), mint)) == (-50_000, 50_000)
        view = await rig.balanced(desk)
        assert (view.tokens[0].held, view.tokens[0].withdrawable, view.principal) == (
            950_000,
            0,
            view.balance,
        )
        own = Pubkey.from_string(desk.address)
        whale.send(
            [create_ata(whale.key.pubkey(), own, Pubkey.from_string(other), TOKEN_2022_PROGRAM)], whale.key
        )
        closed = await rig.trade(desk, kind="close")
        assert whale.tokens(own, other) is None
        assert (await rig.balanced(desk)).income == closed.lamports > 2_000_000


async def test_creator_fees_are_collected_from_curve_and_pool_as_earnings(whale, tmp_path, monkeypatch):
    monkeypatch.setattr(creator_fees, "CHECK_S", 10)
    async with running(whale, tmp_path) as rig:
        key = Keypair()
        desk = await rig.desk(0, mint=str(key.pubkey()))
        create = curve.create(
            key.pubkey(), whale.key.pubkey(), Pubkey.from_string(desk.address), "Ours", "OURS", ""
        )
        whale.send([create], whale.key, key)
        whale.buy_out(desk.mint)
        await eventually(lambda: whale.balance(desk.address))
        from_curve = (await rig.balanced(desk)).income
        assert from_curve == pytest.approx(85 * SOL * 0.003, rel=0.01)
        whale.migrate(desk.mint)
        whale.sell_in_pool(desk.mint, 200_000_000 * 10**6)
        await eventually(lambda: whale.balance(desk.address) > from_curve)
        view = await rig.balanced(desk)
        assert (view.income, view.trading_sol, view.withdrawable.earnings) == (view.balance, 0, 0)
