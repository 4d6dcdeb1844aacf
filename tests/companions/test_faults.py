"""The keeper when its RPC, its disk or its own process fails it."""

import asyncio
import base64
import json
import shutil

import pytest
from solders.keypair import Keypair
from solders.transaction import Transaction

from tailkeeper.companions import follower
from tailkeeper.companions.snapshot import Reader
from tailkeeper.store import books, companions
from tailkeeper_sdk.companion import admin
from tailkeeper_sdk.companion.step import step
from tailkeeper_sdk.decisions.record import Gap, Sleep
from tailkeeper_sdk.decisions.verdict import Reason
from tailkeeper_sdk.rpc import Rpc, Unreachable
from tailkeeper_sdk.tail import DECIDE
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL as SOL
from tests.companions.rig import NEVER_ACT, PROGRAM, TRADER, Meddler, declarations, rpc_error
from tests.wire import eventually

ON_A_TIMER = {"on": "step", "minSecs": 10}
STEP_REFUSED = b'{"error": {"code": -32002, "data": {"err": {"InstructionError": [2, {"Custom": 6002}]}}}}'


def sent(method, params):
    """What the request sends, if anything: "decide" or "step"."""
    if method == "sendTransaction":
        data = Transaction.from_bytes(base64.b64decode(params[0])).message.instructions[-1].data
        return "decide" if data.startswith(DECIDE) else "step"
    return None


def swallowing(kind):
    async def meddle(method, params, forward):
        return (
            json.dumps({"result": "accepted"}).encode() if sent(method, params) == kind else await forward()
        )

    return meddle


@pytest.mark.parametrize("kind", ["decide", "step"])
@pytest.mark.parametrize("left", [False, True])
async def test_a_crash_around_either_send_spends_the_decision_once(start_rig, kind, left):
    rig, crashed = await start_rig(speed=10), asyncio.Event()

    async def crash(method, params, forward):
        if sent(method, params) != kind:
            return await forward()
        if left:
            await forward()
        crashed.set()
        return await asyncio.Event().wait()

    await rig.buy()
    async with rig.keeper(meddle=crash):
        await asyncio.wait_for(crashed.wait(), 30)
    async with rig.keeper():
        entry = await rig.spent()
    assert (entry.record.index, "bought" in entry.journal) == (1, True)
    report = await rig.verify()
    assert (report.result, report.actions, (await rig.snapshot()).companion.receipts) == ("ok", 1, 1)


async def test_every_third_reply_lost_changes_nothing(start_rig):
    rig, calls = await start_rig(), iter(range(10**6))

    async def lossy(method, params, forward):
        reply = await forward()
        if method in ("sendTransaction", "getSignatureStatuses") and next(calls) % 3 == 0:
            raise Unreachable("lost")
        return reply

    async with rig.keeper(meddle=lossy):
        for number in (1, 2, 3):
            await rig.buy()
            await rig.spent(number)
    report = await rig.verify()
    assert (report.result, report.actions, report.spent) == ("ok", 3, 3)


async def test_a_decide_that_never_lands_is_counted_and_raises_no_alarm(start_rig):
    rig = await start_rig(None, "--blockhash-life", 7, speed=10)
    await rig.buy()
    async with rig.keeper(meddle=swallowing("decide")):
        await rig.nth(1, lambda entry: entry.status == "lost")
        rig.wire.meddle = None
        await rig.buy()
        assert (await rig.spent()).record.action.seq == 2
    report = await rig.verify()
    assert (report.result, report.never_landed, report.spent) == ("ok", 1, 1)


async def test_a_step_that_keeps_failing_expires_unbilled_and_the_next_bill_covers_it(start_rig):
    rig, tries = await start_rig(), []

    async def refuse_steps(method, params, forward):
        if sent(method, params) != "step":
            return await forward()
        tries.append(params)
        return STEP_REFUSED

    await rig.buy()
    async with rig.keeper(meddle=refuse_steps, decision_life_s=120):
        expired = await rig.nth(1, lambda entry: entry.status == "expired")
        assert ((await rig.snapshot()).balance.sol, len(tries) > 1) == (10 * SOL, True)
        rig.wire.meddle = None
        await rig.buy()
        # The wasted `decide` cost 10,000 lamports, to which come the margin and the builder's tenth.
        assert (await rig.spent()).record.action.bill == expired.record.action.bill + 13_334
        assert await rig.database.read(companions.unbilled, str(rig.mint)) == 0
    report = await rig.verify()
    assert (report.result, report.expired, report.spent) == ("ok", 1, 1)


async def test_a_stranger_who_steps_first_is_in_the_journal(start_rig):
    rig, theirs = await start_rig(), []

    async def overtake(method, params, forward):
        if sent(method, params) == "step":
            seen = await rig.snapshot()
            theirs.append(
                await rig.send(
                    step(PROGRAM, sender=TRADER, mint=rig.mint, approval=seen.approval, venue=seen.venue)
                )
            )
        return await forward()

    await rig.buy()
    async with rig.keeper(meddle=overtake):
        assert [(await rig.spent()).step] == theirs


async def test_a_restored_database_gets_a_gap_and_an_alert_and_carries_on(start_rig, caplog):
    rig = await start_rig()
    shutil.copy(rig.folder / "keeper.db", rig.folder / "backup")
    await rig.buy()
    async with rig.keeper():
        lost = await rig.spent()
    shutil.copy(rig.folder / "backup", rig.folder / "keeper.db")
    async with rig.keeper():
        await rig.buy()
        record = (await rig.spent()).record
    assert (record.action.seq, record.state["last"].numbers["option"]) == (2, 1)
    [gap] = [entry.record for entry in await rig.entries() if isinstance(entry.record, Gap)]
    assert (gap.seq, gap.missing, "not in the log" in caplog.text) == (1, lost.hash, True)
    report = await rig.verify()
    assert (report.result, report.mismatches[0].record) == ("mismatch", gap.index)


async def test_without_a_websocket_trades_are_found_in_the_ledger_and_a_long_outage_is_a_gap(
    start_rig, monkeypatch
):
    monkeypatch.setattr(follower, "REPAIR_LIMIT", 5)
    rig = await start_rig(declarations(NEVER_ACT))
    await rig.buy()
    async with rig.keeper(ws_url=f"{rig.chain.ws_url}/feed"):
        before = (await rig.decision()).state["volume"]
        await eventually(lambda: rig.database.read(companions.standing, str(rig.mint)))
    for _ in range(7):
        await rig.buy()
    async with rig.keeper(ws_url=f"{rig.chain.ws_url}/feed"):
        after = (await rig.decision(2)).state["volume"]
    assert (before.numbers["hourGap"], after.numbers["hourGap"]) == (0, 1)
    assert after.numbers["hourLamports"] == 6 * before.numbers["hourLamports"]
    assert after.words.endswith("Some trades of the last hour are missing.")


async def test_an_rpc_that_refuses_to_list_holders_means_hold(start_rig):
    rig = await start_rig(declarations(state=["holders", "volume"]))

    async def refuse(method, params, forward):
        return rpc_error(-32010) if method == "getProgramAccounts" else await forward()

    await rig.buy()
    async with rig.keeper(meddle=refuse) as keeper:
        outcome = (await rig.decision()).outcome
        assert await keeper.unavailable_facts() == ["holders"]
    assert (outcome.reason, outcome.detail) == (Reason.UNKNOWN_FACT, "holders")
    assert (await rig.verify()).result == "ok"


async def test_actions_that_keep_failing_are_spaced_out_and_raise_an_alert(start_rig, caplog):
    rig = await start_rig(declarations(cadence=ON_A_TIMER), speed=200)

    async def refuse_steps(method, params, forward):
        return STEP_REFUSED if sent(method, params) == "step" else await forward()

    await rig.buy()
    async with rig.keeper(meddle=refuse_steps, decision_life_s=120):
        await rig.nth(3, lambda entry: entry.status in ("expired", "lost"))
        third, fourth = await rig.decision(3), await rig.decision(4)
    assert "3 actions in a row were not carried out" in caplog.text
    assert fourth.time - third.time > 4 * 60


def behind(slot, accounts, times):
    """A node that is stuck at `slot` for that many reads of the companion, and says so if it is asked to."""
    reads = iter(range(times))

    async def meddle(method, params, forward):
        if method != "getMultipleAccounts" or next(reads, None) is None:
            return await forward()
        return rpc_error(-32016) if params[1]["minContextSlot"] > slot else accounts

    return meddle


async def recorded_read(rig):
    """The slot and the reply of one read of the companion."""
    wire, replies = Meddler(rig.chain.url), []

    async def record(method, params, forward):
        replies.append(await forward())
        return replies[-1]

    wire.meddle = record
    async with Rpc(wire) as rpc:
        return (await Reader(rpc, PROGRAM, rig.mint, rig.script.id).read()).slot, replies[-1]


async def test_a_lagging_node_after_a_restart_cannot_send_the_log_back_in_time(start_rig):
    rig = await start_rig(declarations(NEVER_ACT, cadence=ON_A_TIMER), pot=SOL // 1000)
    await rig.send(admin.set_revoked(PROGRAM, admin=TRADER, script=rig.script.id, revoked=True))
    stale = await recorded_read(rig)
    await rig.send(admin.set_revoked(PROGRAM, admin=TRADER, script=rig.script.id, revoked=False))
    await eventually(lambda: past(rig, stale[0]))
    async with rig.keeper():
        await rig.nth(1, lambda entry: isinstance(entry.record, Sleep))
    await rig.pay(rig.at.pot, SOL)
    async with rig.keeper(meddle=behind(*stale, times=1)):
        await rig.decision()
    assert (await rig.verify()).mismatches == []


async def past(rig, slot):
    return (await rig.rpc.progress()).absolute_slot > slot


async def test_a_lagging_node_after_a_restart_does_not_lose_a_standing_decision(start_rig):
    rig, stale, crashed = await start_rig(speed=10), [], asyncio.Event()

    async def crash(method, params, forward):
        if sent(method, params) == "decide":
            stale.extend(await recorded_read(rig))
        elif stale and method == "getMultipleAccounts":
            crashed.set()
            await asyncio.Event().wait()
        return await forward()

    await rig.buy()
    async with rig.keeper(meddle=crash):
        await asyncio.wait_for(crashed.wait(), 30)
    async with rig.keeper(meddle=behind(*stale, times=1)):
        entry = await rig.nth(1, lambda entry: entry.status in ("spent", "lost", "expired"))
    assert entry.status == "spent"


async def test_a_node_that_lags_in_its_history_does_not_lose_a_bill(start_rig):
    rig, stepped, unserved = await start_rig(speed=50), [], iter(range(10))

    async def lag(method, params, forward):
        if sent(method, params) == "step":
            stepped.append(params)
        if stepped and method == "getTransaction" and next(unserved, None) is not None:
            return b'{"result": null}'
        if method == "getSignaturesForAddress" and params[1].get("minContextSlot") is None:
            return b'{"result": []}'
        return await forward()

    await rig.buy()
    async with rig.keeper(meddle=lag):
        entry = await rig.spent()
        totals = await rig.database.read(books.totals)
    assert totals.income + totals.builders == entry.record.action.bill


async def test_a_key_that_is_replaced_while_it_takes_over_a_coin_signs_no_record(start_rig, caplog):
    rig, replacements = await start_rig(), [Keypair()]
    rig.agent_key = Keypair()
    await rig.send(admin.replace_agent(PROGRAM, admin=TRADER, agent=rig.agent_key.pubkey()))

    async def replace_again(method, params, forward):
        reply = await forward()
        if sent(method, params) == "step" and replacements:
            await rig.send(admin.replace_agent(PROGRAM, admin=TRADER, agent=replacements.pop().pubkey()))
        return reply

    await rig.buy()
    async with rig.keeper(meddle=replace_again):
        await eventually(lambda: "the published agent key is" in caplog.text)
        assert [entry.record.index for entry in await rig.entries()] == [0]
