"""A node that loses replies, times out, lags and forgets, between the keeper and the real chain."""

import asyncio
import random
from base64 import b64decode

import pytest
from solders.pubkey import Pubkey
from solders.transaction import Transaction
from starlette.responses import Response

from tailkeeper.trading.reasons import Refused
from tailkeeper_sdk.rpc.client import MAINNET_GENESIS
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM, ata
from tests.localnet.client import SOL, pay
from tests.trading.rig import HOUR, Whale, behind, running
from tests.wire import eventually


async def test_nothing_happens_twice_through_a_node_that_loses_replies_stalls_and_lags(whale, tmp_path):
    dice, sent, troubled = random.Random(1), [], False

    async def meddle(method, params, forward):
        if method == "sendTransaction":
            sent.append(params[0])
            await forward()
            return (
                Response(status_code=502) if len(sent) % 2 else {"error": {"code": -32003, "message": "no"}}
            )
        roll = dice.random() if troubled else 1
        if roll < 0.02:
            await asyncio.sleep(0.6)
        elif roll < 0.1:
            return {"error": {"code": -32016, "message": "Minimum context slot has not been reached"}}
        elif roll < 0.5 and method == "getTransaction":
            return {"result": None}
        elif roll < 0.7 and method == "getSignatureStatuses":
            return {"result": {"context": {"slot": 0}, "value": [None] * len(params[0])}}
        return None

    async with behind(whale, tmp_path, meddle, deadline_s=0.5) as rig:
        desk, mints, troubled = await rig.desk(), [], True
        while len(mints) < 3:
            if (await rig.call(desk, mint := whale.coin())).trade_id:
                mints.append(mint)
        for mint in mints:
            whale.move(mint, 0.5)
        await rig.until(desk, lambda view: not view.positions)
        troubled = False
        await rig.withdraw(desk)
        assert (await rig.balanced(desk)).balance == 0
        lines = await rig.ledger(desk)
    assert [line.kind for line in lines] == ["deposit", *["buy"] * 3, *["sell"] * 3, "withdrawal"]
    assert len(set(sent)) == 7
    assert sorted(whale.history(desk.address)) == sorted(line.signature for line in lines)


async def test_the_same_bytes_are_sent_until_they_expire_and_only_history_can_prove_it(
    start_localnet, tmp_path
):
    whale, sent, asked = Whale(start_localnet("--no-market", "--blockhash-life", 3)), [], []

    async def meddle(method, params, forward):
        if method == "sendTransaction":
            sent.append(params[0])
            return {"result": "swallowed"}
        if method == "getFirstAvailableBlock":
            asked.append(method)
            return {"result": 10**9} if len(asked) == 1 else None
        return None

    async with behind(whale, tmp_path, meddle) as rig:
        desk = await rig.desk()
        call, view = await rig.call(desk, whale.coin()), await rig.balanced(desk)
    assert (call.unbought, view.trades[0].status, view.limits.day_used, view.balance) == (
        "expired",
        "expired",
        0,
        SOL,
    )
    assert (len(set(sent)), len(asked)) == (1, 2)
    assert len(sent) > 1


async def test_a_sale_that_fails_on_chain_widens_its_slippage_then_alerts_and_still_sells(whale, tmp_path):
    mint, crashes = whale.coin(), []
    whale.move(mint, 4)

    async def meddle(method, params, forward):
        if method == "sendTransaction" and crashes:
            whale.move(mint, crashes.pop(0))

    async with behind(whale, tmp_path, meddle) as rig:
        desk = await rig.desk()
        await rig.call(desk, mint)
        crashes += [0.89, 0.79, 0.59, 0.49, 0.55]  # each but the last just past the slippage of its try
        rig.trading.sell(desk.mint, mint, 100)
        await rig.trade(desk, kind="sell", status="landed")
        tries = [line for line in await rig.ledger(desk) if line.kind == "sell"]
        assert [line.status for line in tries] == [*["failed"] * 4, "landed"]
        assert all(line.lamports == line.result == -line.fee and "6003" in line.error for line in tries[:4])
        assert ["widest slippage" in text for text in await rig.log(desk, "alert")] == [True]
        await rig.balanced(desk)


async def test_sol_with_no_history_is_never_principal(whale, tmp_path):
    async def meddle(method, params, forward):
        return {"result": []} if method == "getSignaturesForAddress" else None

    async with behind(whale, tmp_path, meddle) as rig:
        desk = await rig.desk(0)
        whale.send([pay(desk.dev, rig.keystore.keypair(desk.mint).pubkey(), SOL)], desk.dev)
        assert (await rig.until(desk, lambda view: view.unexplained == SOL)).balance == 0
        rig.clock.ahead = HOUR
        await rig.balanced(desk)
    async with running(whale, tmp_path) as rig:
        view = await rig.send(desk, desk.dev, SOL // 2)
    assert (view.income, view.principal) == (SOL, SOL // 2)


async def test_a_wallet_that_is_short_of_its_ledger_spends_nothing_until_the_loss_is_found(whale, tmp_path):
    forgetful = False

    async def meddle(method, params, forward):
        return {"result": []} if forgetful and method == "getSignaturesForAddress" else None

    async with behind(whale, tmp_path, meddle) as rig:
        desk, forgetful = await rig.desk(), True
        key = rig.keystore.keypair(desk.mint)
        whale.send([pay(key)], key)
        assert (await rig.call(desk, whale.coin())).unbought == "unbalanced"
        with pytest.raises(Refused, match="less than its ledger"):
            await rig.withdraw(desk, SOL // 10)
        forgetful = False
        assert (await rig.balanced(desk)).principal == SOL - SOL // 10 - 5_000


@pytest.mark.parametrize(
    ("settings", "setting"),
    [
        ({"trading": "calls"}, "TAILKEEPER_TRADING=live"),
        ({"onchain_signing": False}, "TAILKEEPER_ONCHAIN_SIGNING=1"),
        ({}, "TAILKEEPER_ALLOW_MAINNET_SIGNING=1"),
        ({"allow_mainnet_signing": True}, "TAILKEEPER_KEYSTORE_KEY"),
    ],
)
async def test_a_missing_switch_on_mainnet_says_what_to_set_and_signs_nothing(
    whale, tmp_path, settings, setting
):
    async def meddle(method, params, forward):
        return {"result": MAINNET_GENESIS} if method == "getGenesisHash" else None

    async with running(whale, tmp_path) as rig:
        desk = await rig.desk()
    async with behind(whale, tmp_path, meddle, **settings) as rig:
        with pytest.raises(Refused, match=setting) as refused:
            await rig.trading.set_mode(desk.mint, "live")
        assert (await rig.call(desk, whale.coin())).unbought == refused.value.reason
        with pytest.raises(Refused, match="TAILKEEPER_"):
            await rig.withdraw(desk)
        assert len(await rig.ledger(desk)) == len(whale.history(desk.address)) == 1


async def test_a_damaged_key_file_stops_signing_until_it_is_restored(rig, tmp_path, caplog):
    desk, mint = await rig.desk(), rig.whale.coin()
    await rig.call(desk, mint)
    path = tmp_path / "keystore" / f"{desk.mint}.wallet"
    whole, before = path.read_bytes(), await rig.ledger(desk)
    path.write_bytes(whole[:-20])
    rig.whale.move(mint, 0.5)
    await eventually(lambda: f"{path} is damaged" in caplog.text)
    assert (await rig.call(desk, rig.whale.coin())).unbought == "keystore"
    with pytest.raises(Refused, match="TAILKEEPER_KEYSTORE_KEY, or restore"):
        await rig.withdraw(desk)
    assert await rig.ledger(desk) == before
    path.write_bytes(whole)
    assert (await rig.trade(desk, why="stop")).status == "landed"


async def test_what_is_sent_is_what_was_simulated_and_no_node_sees_it_signed_before(whale, tmp_path):
    wire = {"simulateTransaction": [], "sendTransaction": []}

    async def meddle(method, params, forward):
        if method in wire and params[0] not in wire[method]:
            wire[method].append(params[0])

    async with behind(whale, tmp_path, meddle) as rig:
        desk, mint = await rig.desk(), whale.coin()
        await rig.call(desk, mint)
        rig.trading.sell(desk.mint, mint, 100)
        await rig.trade(desk, kind="sell")
        await rig.withdraw(desk)
    simulated, sent = ([b64decode(text) for text in texts] for texts in wire.values())
    assert [raw[:1] + bytes(64) + raw[65:] for raw in sent] == simulated
    assert [Transaction.from_bytes(raw).verify_with_results() for raw in sent] == [[True]] * 3


async def test_a_later_buy_takes_one_read_and_one_simulation(whale, tmp_path):
    asked, mints = [], [whale.coin(), whale.coin()]
    account = None

    async def meddle(method, params, forward):
        if method == "simulateTransaction" or (method == "getMultipleAccounts" and account in params[0]):
            asked.append(method)

    async with behind(whale, tmp_path, meddle) as rig:
        desk = await rig.desk()
        await rig.call(desk, mints[0])
        account = str(ata(*map(Pubkey.from_string, (desk.address, mints[1])), TOKEN_2022_PROGRAM))
        asked.clear()
        assert (await rig.call(desk, mints[1])).unbought is None
    assert asked[:2] == ["getMultipleAccounts", "simulateTransaction"]


@pytest.mark.parametrize("cause", ["its pool has not opened", "the chain could not be read"])
async def test_a_sale_that_cannot_even_be_tried_alerts(whale, tmp_path, caplog, cause):
    refusing, mint = False, whale.coin()

    async def meddle(method, params, forward):
        return Response(status_code=403) if refusing and method == "simulateTransaction" else None

    def alerted():
        rig.clock.ahead += 20
        return f"{mint} has waited over five minutes to be sold: {cause}" in caplog.text

    async with behind(whale, tmp_path, meddle) as rig:
        desk = await rig.desk()
        await rig.call(desk, mint)
        refusing = True
        whale.buy_out(mint) if "pool" in cause else whale.move(mint, 0.5)
        await eventually(alerted)
        assert rig.clock.ahead >= 300
