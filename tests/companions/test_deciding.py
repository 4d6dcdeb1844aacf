"""The keeper against the compiled programs, with nothing going wrong."""

from itertools import pairwise

from solders.keypair import Keypair

from tailkeeper.store import books, companions
from tailkeeper_sdk.companion import admin
from tailkeeper_sdk.companion.addresses import treasury_address
from tailkeeper_sdk.decisions.record import Decision, Declaration, Rest, Sleep
from tailkeeper_sdk.decisions.verdict import Reason
from tailkeeper_sdk.declarations.catalog import NUMBERS
from tailkeeper_sdk.pump.events import events_from_transaction
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL as SOL
from tailkeeper_sdk.tokens import Mint
from tests.companions.rig import NEVER_ACT, PROGRAM, TRADER, declarations
from tests.declarations.samples import starter
from tests.wire import eventually

ON_A_TIMER = {"on": "step", "minSecs": 10}


def asleep(reason):
    return lambda entry: isinstance(entry.record, Sleep) and entry.record.reason is reason


async def test_a_dip_is_bought_and_burned_and_the_pots_own_trade_triggers_nothing(start_rig):
    rig = await start_rig(declarations(starter("rules.json")))
    await rig.buy(20 * SOL)
    await rig.sell(200 * 10**12)
    async with rig.keeper():
        entry = await rig.spent()
        await eventually(lambda: later_than(rig, entry.record.time + 100))
        assert [type(each.record) for each in await rig.entries()] == [Declaration, Decision]
    record, tail = entry.record, (await rig.snapshot()).tail
    assert (record.model, record.outcome.option, record.outcome.size) == ("rules.json", 1, 1)
    assert (tail.unspent, tail.seq, tail.record_hash.hex(), tail.until) == (
        False,
        1,
        entry.hash,
        record.time + 600,
    )
    decide, step = [await rig.rpc.transaction(signature) for signature in (entry.decide, entry.step)]
    assert not list(decide.invocations(str(PROGRAM)))
    [trade] = events_from_transaction(step)
    assert Mint.from_bytes((await rig.rpc.account(rig.mint)).data).supply == 10**15 - trade.tokens
    assert entry.journal.startswith(
        f"Chose burn (medium), 100% confident: bought {round(trade.tokens / 1e6):,} tokens"
    )
    assert f" and burned {round(trade.tokens / 1e6):,} tokens, leaving" in entry.journal
    assert step.lamports_gained(str(treasury_address(PROGRAM))) == record.action.bill
    assert record.action.bill * 9 // 10 == (decide.meta.fee + step.meta.fee) * 120 // 100


async def later_than(rig, time):
    return (await rig.snapshot()).time > time


async def test_all_eight_facts_are_true_across_a_restart_and_graduation(start_rig):
    rig = await start_rig(declarations(NEVER_ACT, state=list(NUMBERS)), speed=10)
    async with rig.keeper():
        signatures = [await rig.buy(3 * SOL)]
        first = await rig.decision()
    signatures += [await rig.sell(10**13)]
    await rig.buy_out()
    async with rig.keeper():
        migrating = await rig.nth(1, lambda entry: getattr(entry.record, "state", {}).get("price", 1) is None)
        await rig.migrate()
        await rig.buy(2 * SOL)
        last = await rig.nth(1, lambda entry: entry.record.index > migrating.record.index)
    assert first.state["holders"].numbers == {"count": 1, "dayChange": 1, "dayGap": 0}
    assert first.state["pot"].words == "The pot holds 10 SOL and 0 tokens: a medium pot."
    assert migrating.record.outcome.reason is Reason.UNKNOWN_FACT
    history = [await rig.rpc.transaction(row.signature) async for row in rig.rpc.signatures(rig.mint)]
    trades = [
        event for each in history for event in events_from_transaction(each) if hasattr(event, "is_buy")
    ]
    facts = {name: fact.numbers for name, fact in last.record.state.items()}
    assert len(trades) == 4
    assert (
        facts["volume"]["hourLamports"]
        == facts["volume"]["dayLamports"]
        == sum(trade.sol for trade in trades)
    )
    assert facts["flow"]["hourLamports"] == sum(trade.sol * (1 if trade.is_buy else -1) for trade in trades)
    price = trades[0].virtual_sol * 10**12 // trades[0].virtual_tokens
    rise = price * 10_000 // 27_958_993 - 10_000
    assert facts["price"] == {
        "lamportsPerMillion": price,
        "hourBps": rise,
        "dayBps": rise,
        "hourGap": 0,
        "dayGap": 0,
    }
    assert (facts["dip"]["hourBps"], facts["depth"]["graduated"], facts["last"]["option"]) == (0, 1, 0)


async def test_it_trades_in_the_pool_and_sweeps_fees_from_both_venues(start_rig):
    rig = await start_rig()
    await rig.buy_out()
    await rig.migrate()
    await rig.buy(20 * SOL)
    async with rig.keeper(sweep_min_sol=0.01):
        entry = await rig.spent()
        status = await eventually(lambda: rig.database.read(companions.standing, str(rig.mint)))
        costs = (await rig.database.read(books.totals)).transactions
    # The first sweep pays the rent of pump.fun's vaults, which is a cost like its fee.
    assert costs == 10 * SOL - await rig.rpc.balance(rig.fee_payer.pubkey()) > 2_000_000
    history = [await rig.rpc.transaction(row.signature) async for row in rig.rpc.signatures(rig.mint)]
    fees = sum(
        getattr(event, "creator_fee", 0) for each in history for event in events_from_transaction(each)
    )
    assert hasattr(events_from_transaction(await rig.rpc.transaction(entry.step))[0], "pool")
    assert (status.fees_to_pot, status.fees_to_payee) == (fees * 3 // 4, fees - fees * 3 // 4)


async def test_the_timer_keeps_its_cadence_until_the_day_cap_and_verify_agrees_throughout(start_rig):
    rig = await start_rig(declarations(cadence=ON_A_TIMER), pot=SOL, speed=100)
    await rig.buy()
    async with rig.keeper():
        await rig.spent(2)
        slot = (await rig.rpc.progress()).absolute_slot
        assert (await rig.verify(to_slot=slot)).result == "ok"
        await rig.nth(1, asleep(Rest.CAPPED))
    times = [entry.record.time for entry in await rig.entries() if isinstance(entry.record, Decision)]
    assert min(after - before for before, after in pairwise(times)) >= 10
    assert (await rig.snapshot()).balance.sol in range(SOL * 8 // 10, SOL * 8 // 10 + 20_000)
    report = await rig.verify()
    assert (report.result, report.spent, report.unpinned) == ("ok", len(times), 1)


async def test_each_cause_of_sleep_is_recorded_once_and_its_end_wakes_the_agent(start_rig):
    rig = await start_rig(declarations(NEVER_ACT), pot=SOL // 1000, speed=1000)

    def revocation(revoked):
        return admin.set_revoked(PROGRAM, admin=TRADER, script=rig.script.id, revoked=revoked)

    async with rig.keeper():
        await rig.nth(1, asleep(Rest.SMALL_POT))
        await rig.send(revocation(True))
        await rig.nth(1, asleep(Rest.REVOKED))
        await rig.pay(rig.at.pot, SOL)
        await rig.send(revocation(False))
        await rig.nth(1, asleep(Rest.NO_TRADES))
        await rig.buy()
        await rig.decision()
    assert [type(entry.record) for entry in await rig.entries()][:5] == [
        Declaration,
        Sleep,
        Sleep,
        Sleep,
        Decision,
    ]


async def test_without_a_model_or_rules_it_holds_and_says_why(start_rig):
    rig = await start_rig(declarations(rules=None))
    await rig.buy()
    async with rig.keeper():
        record = await rig.decision()
    assert (record.model, record.outcome.reason, record.action) == (None, Reason.NO_MODEL, None)
    assert (await rig.verify()).result == "ok"


async def test_a_script_without_an_agent_is_swept_and_never_asked(start_rig):
    rig = await start_rig(declarations(rules=None)._replace(agent=None))
    await rig.buy(10 * SOL)
    async with rig.keeper(sweep_min_sol=0.01):
        status = await eventually(lambda: rig.database.read(companions.standing, str(rig.mint)))
    assert (status.model, status.fees_to_pot > 0, len(await rig.entries())) == (None, True, 1)
    assert (await rig.verify()).result == "ok"


async def test_after_a_new_agent_key_the_coin_is_stepped_and_seq_starts_again(start_rig, caplog):
    rig = await start_rig()
    await rig.buy()
    async with rig.keeper():
        await rig.spent()
        rig.agent_key = Keypair()
        await rig.send(admin.replace_agent(PROGRAM, admin=TRADER, agent=rig.agent_key.pubkey()))
        await rig.buy()
        await eventually(lambda: "the published agent key is" in caplog.text)
    async with rig.keeper():
        entry = await rig.spent(2)
    assert (entry.record.key, entry.record.action.seq) == (str(rig.agent_key.pubkey()), 1)
    report = await rig.verify()
    assert (report.result, report.spent) == ("ok", 2)
