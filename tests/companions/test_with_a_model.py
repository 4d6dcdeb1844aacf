"""The keeper with a hosted model: its record, its bill, its journal, and where the money goes."""

from prometheus_client import generate_latest
from starlette.responses import Response

from tailkeeper.companions import takings
from tailkeeper.metrics import REGISTRY
from tailkeeper_sdk.decisions.verdict import Reason
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL as SOL
from tests.companions.rig import declarations
from tests.models.provider import prose, providing
from tests.wire import eventually


async def test_holds_are_recorded_and_billed_and_the_bill_reaches_the_builder_and_the_operator(start_rig):
    rig = await start_rig()
    for wallet in (rig.builder, rig.payout):
        await rig.pay(wallet, SOL)
    async with (
        providing("systemone") as provider,
        rig.keeper(models=provider.settings(), settle_interval_s=10),
    ):
        provider.answer = lambda _: Response("", 401)
        await rig.buy()
        refused = await rig.decision()
        provider.answer = lambda request: provider.usual(request) | {"answers": {}}
        await rig.buy()
        useless = await rig.decision(2)
        provider.answer = provider.usual
        await rig.buy()
        entry = await rig.spent()

        async def paid_out():
            return await rig.rpc.balance(rig.builder) > SOL

        await eventually(paid_out)
        await takings.publish(rig.database)
    record, bill = entry.record, entry.record.action.bill
    assert (refused.outcome.reason, refused.outcome.detail[-8:]) == (Reason.MODEL_FAILED, "HTTP 401")
    assert (useless.outcome.reason, useless.usage.cost) == (Reason.BAD_ANSWER, 3030)
    assert (record.model, record.usage.cost, record.usage.latency_ms > 0) == ("jev-1.2", 3030, True)
    fees = sum([(await rig.rpc.transaction(each)).meta.fee for each in (entry.decide, entry.step)])
    gains = [await rig.rpc.balance(wallet) - SOL for wallet in (rig.builder, rig.payout)]
    assert gains == [bill // 10, bill - bill // 10]
    assert gains[1] - (fees + 2 * 3030) * 120 // 100 in (0, 1)
    metrics = generate_latest(REGISTRY).decode()
    assert f"tailkeeper_income_lamports {gains[1]}.0" in metrics
    assert 'tailkeeper_model_cost_lamports{use="decisions"} 6060.0' in metrics
    assert REGISTRY.get_sample_value("tailkeeper_transaction_cost_lamports") >= fees
    report = await rig.verify()
    assert (report.result, report.by_rules) == ("ok", 0)
    assert "(jev-1.2) gave the answers in 1 record" in report.cannot_prove[0]
    assert "over budget, in 2 records" in report.cannot_prove[1]


async def test_the_model_retells_a_step_and_its_silence_holds_nothing_up(start_rig):
    rig = await start_rig(declarations(nlg="Like a {ship's} log."))
    replies = [prose("<think>hm</think>Burned\n a little,\u202e ahoy."), Response("", 500), None]
    async with providing("chat") as provider, rig.keeper(models=provider.settings(chat_concurrency=1)):
        provider.answer = lambda request: provider.usual(request) if "logprobs" in request else replies.pop(0)
        for turn in (1, 2, 3, 4):
            await rig.buy()
            await rig.spent(turn)
        await eventually(lambda: not replies)
    first, *others = [entry for entry in await rig.entries() if entry.status]
    assert (first.journal, first.narrator) == ("Burned a little, ahoy.", first.record.model)
    assert {(each.journal[:10], each.narrator) for each in others} == {("Chose burn", None)}
    told = next(str(each) for each in provider.requests if "logprobs" not in each)
    assert ("Like a {ship's} log." in told, "bought" in told) == (True, True)
    assert (await rig.verify()).result == "ok"
