import json

from solders.instruction import Instruction
from solders.system_program import transfer

from tailkeeper_sdk import tokens
from tailkeeper_sdk.decisions.record import Decision
from tailkeeper_sdk.localnet.genesis import POOL_SETTINGS
from tailkeeper_sdk.pump import swap
from tailkeeper_sdk.rpc import Rpc
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL as SOL
from tailkeeper_sdk.verify.prices import venues_of
from tests.companions.rig import ALWAYS_BURN, TRADER, Meddler, declarations
from tests.verify.test_verify import rewritten
from tests.wire import eventually

KEEP_ONCE_A_MINUTE = ALWAYS_BURN | {
    "rules": [
        {"when": {"last.option": {"min": 1}, "last.ageSecs": {"max": 60}}, "option": "hold"},
        {"when": {}, "option": "keep"},
    ]
}


async def decided_after(rig, trade):
    """The first decision that has seen it, once that has been carried out."""
    slot = (await rig.rpc.transaction(await trade)).slot

    def settled(entry):
        done = entry.status in (None, "spent")
        return isinstance(entry.record, Decision) and entry.record.slot >= slot and done

    return (await rig.nth(1, settled)).record


async def test_true_facts_hold_from_the_curve_to_the_pool_and_false_ones_are_named(start_rig):
    rig = await start_rig(declarations(KEEP_ONCE_A_MINUTE))
    vault = venues_of(rig.mint).pool_sol
    gift = [
        transfer({"from_pubkey": TRADER, "to_pubkey": vault, "lamports": SOL}),
        Instruction(tokens.TOKEN_PROGRAM, tokens.SYNC_NATIVE, [tokens.writable(vault)]),
    ]
    buy = swap.spend(POOL_SETTINGS, rig.mint, TRADER, tokens.TOKEN_2022_PROGRAM, lamports=SOL, min_tokens=1)
    sell = swap.sell(
        POOL_SETTINGS, rig.mint, TRADER, tokens.TOKEN_2022_PROGRAM, tokens=10**13, min_lamports=0
    )
    async with rig.keeper(sweep_min_sol=0.01, sweep_interval_s=10):
        await decided_after(rig, rig.buy(5 * SOL))
        await rig.pay(rig.at.pot, 123)
        await rig.pay(rig.at.pot_wsol, 456)
        await decided_after(rig, rig.sell(10**13))
        await rig.buy_out()
        await rig.nth(1, lambda entry: getattr(entry.record, "state", {}).get("price", 1) is None)
        await rig.migrate()
        await decided_after(rig, rig.buy(20 * SOL))
    earlier = (await rig.verify(facts=True)).unsettled
    async with rig.keeper():
        await decided_after(rig, rig.buy())
        await decided_after(rig, rig.send(*tokens.wrap(TRADER, SOL), buy, *gift))
        last = await decided_after(rig, rig.send(sell))
    report = await rig.verify(facts=True)
    assert (report.result, report.recomputed, report.unsettled) == ("ok", report.decisions, earlier + 1), (
        report
    )
    assert (report.facts, report.spent > 0) == (["price", "depth", "pot", "last"], True)
    assert "that these facts were true: dip, volume, flow" in report.cannot_prove
    assert not any("--facts" in claim or "a model" in claim for claim in report.cannot_prove)

    lines, numbers = await rig.lines(), {name: fact.numbers for name, fact in last.state.items()}
    lies = [(name, key) for name in report.facts for key in numbers[name] if not key.endswith("Gap")]

    def lie(record):
        record["time"] += 1
        for name, key in lies:
            record["state"][name]["numbers"][key] += 7

    found = await rig.verify(rewritten(lines, last.index, lie, rig.agent_key), facts=True)
    said = " ".join(each.message for each in found.mismatches if each.record == last.index)
    assert (len(lies), "gives the time" in said) == (10, True)
    assert [each for each in lies if f"shows {'.'.join(each)} as" not in said] == []

    def blind(record):
        record |= {"model": None, "probabilities": None, "action": None}
        record["state"]["depth"] = None
        record["outcome"] = {"option": 0, "size": 0, "confidenceBps": None, "reason": "unknown_fact"}

    found = await rig.verify(rewritten(lines, last.index, blind, rig.agent_key), facts=True)
    assert any("shows depth as unknown" in each.message for each in found.mismatches)


async def test_a_window_opens_at_an_old_price_and_a_hole_in_the_history_is_never_a_verdict(start_rig):
    rig = await start_rig(declarations(KEEP_ONCE_A_MINUTE), speed=1500)
    trade = await rig.buy(100 * SOL)  # past the end of the curve, which sets the price that opens the hour
    await rig.migrate()
    began = (await rig.snapshot()).time

    async def an_hour_later():
        return (await rig.snapshot()).time > began + 3700

    await eventually(an_hour_later)
    await rig.buy(SOL)
    async with rig.keeper():
        record = await rig.decision()
    price = record.state["price"].numbers
    assert 0 < price["hourBps"] < price["dayBps"]
    report = await rig.verify(facts=True)
    assert (report.result, report.recomputed > 0, report.unsettled) == ("ok", True, 0), report

    async def meddle(method, params, forward):
        reply = json.loads(await forward())
        if method == "getSignaturesForAddress":
            reply["result"] = [row for row in reply["result"] if row["signature"] != trade]
        return json.dumps(reply).encode()

    wire = Meddler(rig.chain.url)
    wire.meddle = meddle
    async with Rpc(wire) as rpc:
        report = await rig.verify(rpc=rpc, facts=True)
    assert (report.result, report.mismatches, "is not whole" in report.not_checked[0]) == (
        "not_checked",
        [],
        True,
    )
