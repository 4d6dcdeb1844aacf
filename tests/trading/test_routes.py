from base64 import b64encode
from contextlib import aclosing

import pytest
from solders.transaction import Transaction
from starlette.requests import Request
from starlette.responses import JSONResponse

from tailkeeper.models.settings import ModelSettings
from tailkeeper.trading.settings import TradingSettings
from tailkeeper_sdk.client.api import Refused
from tailkeeper_sdk.replies.coins import DeskChange
from tailkeeper_sdk.replies.trading import Deposit, Deposited, DepositTransfer, Withdrawal
from tests.api.stand import standing
from tests.localnet.client import SOL, pay
from tests.trading.rig import LIVE
from tests.wire import eventually, serving


async def status_of(request):
    with pytest.raises(Refused) as refused:
        await request
    return refused.value.status


async def deposit(user, mint, lamports):
    offered = await user.client.post(f"/tokens/{mint}/deposit", DepositTransfer, Deposit(lamports))
    transaction = Transaction.from_bytes(offered.transaction)
    transaction.sign([user.key], transaction.message.recent_blockhash)
    await user.client.post(f"/tokens/{mint}/deposit/send", Deposited, DepositTransfer(bytes(transaction)))

    async def booked():
        return (await user.client.wallet(mint)).principal == lamports

    await eventually(booked)


async def test_only_the_dev_moves_money_and_anyone_reads_the_ledger(live, whale):
    dev, stranger = await live.user(), await live.user()
    mint, everything = await dev.launch(), Withdrawal("a-request-key")
    assert await status_of(deposit(dev, mint, 10**6 * SOL)) == 409
    await deposit(dev, mint, SOL)
    for client, status in ((live.client, 401), (stranger.client, 403)):
        assert await status_of(client.withdraw(mint, everything)) == status
        assert await status_of(client.change_desk(mint, DeskChange(mode="live"))) == status
    elsewhere = {"key": "a-request-key", "to": stranger.address}
    assert await status_of(dev.client.post(f"/tokens/{mint}/withdraw", dict, elsewhere)) == 400
    for raw in (b"junk", bytes(whale.signed([pay(dev.key)], dev.key))):
        sending = dev.client.post(
            f"/tokens/{mint}/deposit/send", dict, {"transaction": b64encode(raw).decode()}
        )
        assert await status_of(sending) == 400
    assert await status_of(dev.client.withdraw(mint, Withdrawal("another-key", 2**70))) == 409
    await dev.client.change_desk(mint, DeskChange(mode="live"))
    assert (await live.client.desk(mint)).standing.mode == "live"
    paid = await dev.client.withdraw(mint, everything)
    async with aclosing(live.client.events(mint=mint, types=["trade"], after=0)) as events:
        told = [(await anext(events)).data for _ in range(3)]
    assert (told[0].kind, told[1], told[2].status) == ("deposit", paid, "landed")
    assert [line.lamports for line in (await live.client.trades(mint)).items] == [-SOL, SOL]
    assert (await live.http.get(f"/tokens/{mint}/trades.csv")).text.count("landed") == 2


async def test_by_default_nothing_can_be_armed_or_deposited(localnet, tmp_path):
    async with standing(localnet, tmp_path) as stand:
        dev = await stand.user()
        mint = await dev.launch()
        with pytest.raises(Refused, match="TAILKEEPER_TRADING=live"):
            await dev.client.change_desk(mint, DeskChange(mode="live"))
        with pytest.raises(Refused, match="TAILKEEPER_ONCHAIN_SIGNING=1"):
            await deposit(dev, mint, SOL)
        assert "does not arm desks" in (await stand.http.get(f"/coin/{mint}")).text
        next(tmp_path.rglob("keystore.json")).unlink()
        with pytest.raises(Refused, match="the keeper's log says why") as refused:
            await dev.launch()
        assert (refused.value.status, str(tmp_path) in str(refused.value)) == (503, False)


async def test_a_real_desk_buys_what_its_model_calls_and_sells_when_it_says_so(start_localnet, tmp_path):
    chain = start_localnet("--speed", 10)
    never = {"exit_stop_pct": 100, "exit_take_pct": 10_000, "trade_slippage_pct": 50}
    desks = TradingSettings.load(
        **LIVE, **never, hunt_min_score=0, hunt_interval=10, call_max_per_hour=99, call_max_open=99
    )

    async def model(scope, receive, send):
        holds = "\nP1 $" in (await Request(scope, receive).json())["messages"][-1]["content"]
        message = {"content": f"ACTION: {'SELL P1 100' if holds else 'CALL C1'}\nWHY: the numbers"}
        await JSONResponse({"choices": [{"message": message, "finish_reason": "stop"}]})(scope, receive, send)

    async with serving(model) as url:
        models = ModelSettings(chat_url=url, chat_model="tiny")
        async with standing(chain, tmp_path, speed=10, desks=desks, models=models) as stand:
            dev = await stand.user()
            mint = await dev.launch()
            await deposit(dev, mint, SOL)
            await dev.client.change_desk(mint, DeskChange(mode="live"))

            async def sold():
                lines = (await dev.client.trades(mint)).items
                return any((line.why, line.status) == ("model", "landed") for line in lines)

            await eventually(sold, 90)
            assert any(call.trade_id for call in (await dev.client.calls(mint)).items)
            assert (await dev.client.state()).trades_24h >= 2
