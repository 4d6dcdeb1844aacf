"""A coin's history, when the websocket and the ledger do not tell the same."""

import json

import pytest

from tailkeeper.companions.follower import Follower, Progress
from tailkeeper_sdk.rpc import NodeBehind, Rpc
from tailkeeper_sdk.rpc.replies import Logs
from tests.companions.rig import Meddler, rpc_error
from tests.wire import eventually


@pytest.fixture
async def following(start_rig):
    rig = await start_rig()
    async with Rpc(wire := Meddler(rig.chain.url), attempts=1) as rpc:
        yield rig, wire, Follower(rpc, rig.mint, rig.at.pot, Progress(), lambda: None)


async def test_a_trade_between_a_lagging_ledger_and_a_new_subscription_is_counted(following):
    rig, wire, follower = following
    unheard = await rig.rpc.transaction(await rig.buy())

    async def lag(method, params, forward):
        reply = await forward()
        if method != "getSignaturesForAddress":
            return reply
        rows = [row for row in json.loads(reply)["result"] if row["signature"] != unheard.signature]
        return json.dumps({"result": rows}).encode()

    wire.meddle = lag
    follower.on_live(True)
    await follower.catch_up(unheard.block_time)
    wire.meddle = None

    async def slot_passed():
        return (await rig.rpc.progress()).absolute_slot > unheard.slot

    await eventually(slot_passed)
    heard = await rig.rpc.transaction(await rig.buy())
    follower.on_logs(heard.slot, Logs(heard.signature, heard.meta.log_messages))
    await follower.catch_up(heard.block_time)
    assert (follower.trades, follower.caught_up, follower.progress.history.gap_until) == (2, True, None)


async def test_a_listed_transaction_that_the_rpc_lacks_is_waited_for_and_then_a_gap(following):
    rig, wire, follower = following
    lacking = [await rig.rpc.transaction(await rig.buy()) for _ in range(2)]
    replies = {lacking[0].signature: b'{"result": null}', lacking[1].signature: rpc_error(-32009)}

    async def forget(method, params, forward):
        return (method == "getTransaction" and replies.get(params[0])) or await forward()

    await rig.buy()
    wire.meddle = forget
    with pytest.raises(NodeBehind):
        await follower.catch_up(lacking[0].block_time)
    await follower.catch_up(lacking[1].block_time + 600)
    assert (follower.trades, follower.progress.history.gap_until) == (1, lacking[1].block_time)
