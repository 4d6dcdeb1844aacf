import json
import subprocess
import sys
from functools import reduce
from itertools import product
from operator import getitem

import msgspec
import pytest
from solders.instruction import Instruction
from solders.keypair import Keypair
from solders.pubkey import Pubkey

from tailkeeper_sdk.companion.step import step
from tailkeeper_sdk.decisions.record import Action, Entry, decide_for, seal
from tailkeeper_sdk.rpc import Rpc
from tailkeeper_sdk.tail import Decide
from tailkeeper_sdk.tokens import readonly
from tailkeeper_sdk.verify import Report, verify
from tailkeeper_sdk.verify.log import LogCheck
from tests.companions.rig import PROGRAM, TRADER, Meddler, declarations, rpc_error
from tests.declarations.samples import starter
from tests.programs import world

FORWARDER = Pubkey.from_string("Forwarder1111111111111111111111111111111111")
# It acts while the price is at its high, and holds in a dip.
RULES = starter("rules.json") | {"rules": [{"when": {"dip.hourBps": {"max": 1000}}, "option": "keep"}]}


@pytest.fixture
async def rig(start_rig, tmp_path):
    """Its log: 0 the declaration, 1 an action, 2 a hold, 3 an action, 4 a hold."""
    (tmp_path / "forwarder.so").write_bytes(world.compiled("forwarder"))
    rig = await start_rig(declarations(RULES), "--program", f"{FORWARDER}={tmp_path / 'forwarder.so'}")
    async with rig.keeper():
        for turn in (1, 2):
            await rig.buy(10**10)
            await rig.spent(turn)
            await rig.sell(10**14)
            await rig.decision(2 * turn)
    assert [entry.status for entry in await rig.entries()] == [None, "spent", None, "spent", None]
    return rig


def rewritten(lines, index, change, key=None):
    """The log with one record changed. With the agent's key, it and all after it are sealed again."""
    entries = [json.loads(line) for line in lines]
    change(entries[index]["record"])
    for at in range(index, len(entries)) if key else ():
        entries[at]["record"]["previous"] = entries[at - 1]["hash"] if at else None
        entries[at] = msgspec.to_builtins(seal(msgspec.convert(entries[at], Entry).record, key))
    return [json.dumps(entry).encode() for entry in entries]


def nudge(record):
    """Changes a probability, though not enough to change the outcome."""
    options = record["probabilities"]["options"]
    options[max(options, key=options.get)] -= 1
    options["burn"] += 1
    record["outcome"]["confidenceBps"] = 9999


def first(report):
    assert report.result == "mismatch", report
    return report.mismatches[0].record, report.mismatches[0].message


async def test_a_true_log_holds_however_it_was_saved(rig):
    lines = await rig.lines()
    report = await rig.verify()
    assert (report.result, report.records, report.spent, report.unpinned, report.by_rules) == (
        "ok",
        5,
        2,
        1,
        4,
    )
    assert (report.program, report.upgrade_authority) == (
        str(PROGRAM),
        str((await rig.snapshot()).config.roles.admin),
    )
    respaced = [json.dumps(json.loads(line)).encode() + b"\r\n\r" for line in lines]
    assert await rig.verify([b"\xef\xbb\xbf" + respaced[0], *respaced[1:]], to_slot=report.slot) == report


async def test_each_kind_of_tampering_names_its_record(rig):
    lines, key = await rig.lines(), rig.agent_key

    def acts_anyway(record):
        record["outcome"] |= {"option": 1, "reason": "act"}

    def reword(record):
        record["state"]["pot"]["words"] = "A fine pot."

    def excuse(reason):
        outcome = {"option": 0, "size": 0, "confidenceBps": None, "reason": reason}
        return lambda record: record.update(model=None, probabilities=None, outcome=outcome)

    def loosen(record):
        record["agent"]["confidence"] = 0.5

    def other_key(record):
        record["key"] = str(stranger.pubkey())

    def hurry(record):
        record["time"] = json.loads(lines[3])["record"]["time"] + 9

    stranger = Keypair()
    cases = [
        (rewritten(lines, 4, hurry, key), 4, "sooner than its cadence allows"),
        (rewritten(lines, 2, nudge), 2, "does not match its hash"),
        (rewritten(lines, 2, nudge, stranger), 2, "not signed by its key"),
        (rewritten(lines, 2, reword, key), 3, "not the record that the chain pinned"),
        (rewritten(lines, 4, nudge, key), 4, "not the answer that rules.json gives"),
        (rewritten(lines, 4, excuse("no_model"), key), 4, "though rules.json could answer"),
        (rewritten(lines, 4, excuse("unknown_fact"), key), 4, "and shows none"),
        (
            rewritten(lines, 4, lambda record: record["state"]["dip"]["numbers"].clear(), key),
            4,
            "declared facts",
        ),
        (rewritten(lines, 4, acts_anyway, key), 4, "not what its probabilities give"),
        (rewritten(lines, 4, other_key, stranger), 4, "not the published agent key"),
        (rewritten(lines, 0, loosen, key), 0, "not the approved one"),
        (rewritten(lines, 2, lambda record: record.update(note=1)), 2, "line 3 is not a record"),
        (lines[:2] + lines[3:], 2, "missing or out of order"),
        (lines[1:], 0, "missing or out of order"),
        ([lines[index] for index in (0, 2, 1, 3, 4)], 1, "missing or out of order"),
        (lines[:3], 3, "the log ends before the `decide` with seq 2"),
        ([*lines[:4], lines[4][:99]], 4, "line 5 is not a record"),
        ([], 0, "the log is empty"),
    ]
    for tampered, record, message in cases:
        named, said = first(await rig.verify(tampered))
        assert (named, message in said) == (record, True), said
    assert first(await rig.verify(program=FORWARDER))[0] == 0


def places(value, *path):
    yield path
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield from places(inner, *path, key)


async def test_no_odd_value_in_a_signed_record_breaks_the_check(rig):
    lines = await rig.lines()
    declaration, action = (json.loads(line)["record"] for line in lines[:2])
    oddities = [None, -1, 2**53 - 1, 10**40, 1.5, True, "", "\u00e9" * 32, "z" * 88, [], [[]], {}, {"": {}}]
    for at, record in enumerate((declaration, action)):
        for (*path, last), odd in product(list(places(record))[1:], oddities):
            entry = json.loads(lines[at])
            reduce(getitem, path, entry["record"])[last] = odd
            report = Report(str(rig.mint))
            check = LogCheck(report)
            for number, line in enumerate([*lines[:at], json.dumps(entry).encode(), lines[at + 1]]):
                check.feed(number, line)
            assert report.mismatches or entry["record"] == record

    def redeclare(record):
        record["agent"]["state"], record["rules"] = ["pot"], {}

    def see_less(record):
        record["state"] = {"pot": record["state"]["pot"]}

    second = rewritten(lines, 0, redeclare)[0]
    report = await rig.verify([lines[0], second, rewritten(lines, 1, see_less)[1]])
    assert (first(report)[0], report.not_checked) == (1, [])
    report = await verify(rig.rpc, rig.mint, "http://127.0.0.1:99999")
    assert (report.result, "could not be fetched" in report.not_checked[0]) == ("not_checked", True)


async def test_a_fault_of_the_check_itself_accuses_nobody():
    async def breaks(method, params, forward):
        raise KeyError("SECRET")

    wire = Meddler("http://127.0.0.1")
    wire.meddle = breaks
    async with Rpc(wire) as rpc:
        report = await verify(rpc, PROGRAM, "unread.jsonl")
    assert (report.result, report.not_checked) == ("not_checked", ["the check itself failed (KeyError)"])


async def test_an_action_dated_after_its_own_step_is_found(rig):
    last, now = (await rig.entries())[-1], (await rig.snapshot()).time
    acted = (await rig.entries())[3].record
    record = msgspec.structs.replace(
        acted, index=5, previous=last.hash, slot=last.record.slot, time=now + 5000,
        action=Action(3, now + 500, 0),
    )  # fmt: skip
    entry, seen = seal(record, rig.agent_key), await rig.snapshot()
    decide = decide_for(record, bytes.fromhex(entry.hash)).instruction(
        PROGRAM, script=rig.script.id, mint=rig.mint, agent=rig.agent_key.pubkey()
    )
    spend = step(PROGRAM, sender=TRADER, mint=rig.mint, approval=seen.approval, venue=seen.venue)
    await rig.send(decide, spend, signers=[rig.agent_key])
    named, said = first(await rig.verify([*await rig.lines(), msgspec.json.encode(entry)]))
    assert (named, "is dated after" in said) == (5, True)


async def test_a_log_saved_earlier_holds_up_to_its_slot(rig):
    hold = (await rig.entries())[2].record
    report = await rig.verify((await rig.lines())[:3], to_slot=hold.slot)
    assert (report.result, report.spent) == ("ok", 1)
    assert (await rig.verify(to_slot=10**9)).result == "not_checked"


@pytest.mark.parametrize("inner", [False, True])
async def test_a_decide_that_the_log_lacks_is_found(rig, inner):
    until = (await rig.snapshot()).time + 500
    decide = Decide(1, 0, until, 3, 10_000, b"x" * 32, 0).instruction(
        PROGRAM, script=rig.script.id, mint=rig.mint, agent=rig.agent_key.pubkey()
    )
    if inner:
        decide = Instruction(FORWARDER, decide.data, [readonly(decide.program_id), *decide.accounts])
    signature = await rig.send(decide, signers=[rig.agent_key])
    record, message = first(await rig.verify())
    assert (record, signature in message) == (5, True)


async def test_history_that_the_rpc_lacks_is_never_a_pass(rig):
    action, no_history = (await rig.entries())[1], json.loads(rpc_error(-32011))

    def without(signature):
        return lambda rows: {"result": [row for row in rows if row["signature"] != signature]}

    faults = [
        ("getSignaturesForAddress", without(action.decide)),
        ("getSignaturesForAddress", without(action.step)),
        ("getSignaturesForAddress", lambda rows: no_history),
        ("getTransaction", lambda found: no_history),
        ("getTransaction", lambda found: {"result": None if action.decide in str(found) else found}),
        (
            "getTransaction",
            lambda found: {"result": found | {"meta": found["meta"] | {"innerInstructions": None}}},
        ),
        ("getGenesisHash", lambda genesis: {"result": "another cluster"}),
    ]
    for number, (spoiled, spoil) in enumerate(faults):

        async def meddle(method, params, forward, spoiled=spoiled, spoil=spoil):
            reply = await forward()
            return json.dumps(spoil(json.loads(reply)["result"])).encode() if method == spoiled else reply

        wire = Meddler(rig.chain.url)
        wire.meddle = meddle
        async with Rpc(wire) as rpc:
            report = await rig.verify(rpc=rpc)
        assert (report.result, report.mismatches) == ("not_checked", []), number


async def test_the_command_exits_0_1_and_2(rig, start_localnet):
    def run(lines, *more):
        (log := rig.folder / "saved.jsonl").write_bytes(b"\n".join(lines))
        arguments = ["verify", str(rig.mint), "--rpc", rig.chain.url, "--log", str(log), *more]
        done = subprocess.run(
            [sys.executable, "-m", "tailkeeper_cli", *arguments], capture_output=True, text=True
        )
        return done.returncode, done.stdout

    lines = await rig.lines()
    code, said = run(lines)
    assert (code, "can upgrade" in said, "cannot prove that the facts" in said) == (0, True, True)
    code, said = run(rewritten(lines, 1, lambda record: record.update({"\x1b[2J": 1})))
    assert (code, "MISMATCH record 1: " in said, "\x1b" in said) == (1, True, False)
    assert run([b"<html>"])[0] == 2
    rig.chain.stop()
    code, said = run(lines, "--json")
    assert (code, json.loads(said)["not_checked"]) == (2, ["the RPC did not answer (ClientConnectorError)"])
    rig.chain = start_localnet("--no-market", "--keep-slots", 1, data=rig.chain.data)
    code, said = run(lines)
    assert (code, "NOT CHECKED the RPC's history lacks" in said) == (2, True)
