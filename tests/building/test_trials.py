from pathlib import Path

import msgspec
import pytest

from benchmarks.decide import decide_units
from tailkeeper.building import scaffold
from tailkeeper.building.bench import START, Bench, Subject
from tailkeeper.building.costs import PLAIN_BILL
from tailkeeper.building.evidence import Evidence
from tailkeeper.building.project import Project
from tailkeeper.building.trials import POT_LAMPORTS, gather
from tailkeeper_sdk.bundled import EXAMPLES, HARVESTER, REWARDER, STARTER
from tailkeeper_sdk.companion.caps import Amounts
from tailkeeper_sdk.pump.maths import INITIAL_REAL_TOKENS
from tests.building.helpers import edit, options, subject


def found(evidence):
    return {(finding.kind, finding.option) for finding in evidence.findings}


@pytest.fixture(scope="module")
def starter():
    return gather(subject())


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_each_example_does_what_it_declares(example):
    evidence = gather(subject(example))
    assert evidence.findings == []
    assert all(
        trial.deeds.moved and trial.fall.within(trial.allowance) for trial in evidence.of(1) + evidence.of(2)
    )


def test_every_code_is_tried_at_every_size_and_one_more_in_both_venues(starter):
    tried = {(t.venue, t.option, t.size) for t in starter.trials if t.case in ("option", "unknown")}
    assert tried == {
        (venue, code, size) for venue in ("curve", "pool") for code in range(16) for size in range(4)
    }


def test_deeds_account_for_all_that_left_the_pot(starter):
    for trial in starter.of(1):
        assert trial.deeds.burned == trial.deeds.bought > 0
        assert trial.fall == Amounts(trial.deeds.cost + PLAIN_BILL, 0)
        assert trial.allowance.sol == POT_LAMPORTS // 20
    assert [round(trial.fall.sol / trial.allowance.sol, 2) for trial in starter.of(1)] == [0.25, 0.5, 1] * 2


def test_compute_units_are_the_programs_own(starter):
    assert {trial.decide_units for trial in starter.of(1)} == {decide_units()[0]}


def test_each_mishap_holds_and_is_refused_by_name(starter):
    mishaps = [trial for trial in starter.trials if trial.case not in ("option", "unknown", "uncapped")]
    assert {(trial.case, trial.decide_refusal and trial.decide_refusal.name) for trial in mishaps} == {
        ("missing", None),
        ("late", "UntilPassed"),
        ("void", None),
        ("spent", None),
        ("replayed", "StaleDecision"),
        ("stranger", "NotTheAgentKey"),
    }
    assert not any(trial.deeds.moved or trial.bill or trial.refusal for trial in mishaps)


def test_evidence_is_repeatable_and_survives_json(starter):
    assert msgspec.json.decode(msgspec.json.encode(starter), type=Evidence) == gather(subject())


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"agent": {"options": options("hold", "burn", "keep", "airdrop")}}, {("ignored_option", 3)}),
        ({"agent": {"options": options("hold", "burn")}}, {("undeclared_code", 2)}),
        ({"needs": {"caps": {"stepBps": 499, "dayBps": 2000}}}, {("over_caps", 1), ("over_caps", 2)}),
        ({"needs": {"caps": {"stepBps": 500, "dayBps": 1999}}}, {("over_caps", 1), ("over_caps", 2)}),
        ({"needs": {"caps": {"stepBps": 900, "dayBps": 9000}}}, set()),
        ({"needs": {"mintWritable": False}}, {("refused", 1)}),
        ({"needs": {"swapAccounts": False}}, {("refused", 1), ("refused", 2)}),
        ({"needs": {"stateBytes": 1}}, {("cannot_launch", None)}),
        ({"agent": {"sizes": ["a", "b", "c", "d"]}}, {("ignored_size", 1), ("ignored_size", 2)}),
        ({"agent": None, "rules": None}, set()),
    ],
)
def test_declarations_that_the_code_belies_are_found(changes, expected):
    assert found(gather(subject(**changes))) == expected


def test_a_binary_that_cannot_run_is_a_finding():
    assert gather(subject()._replace(binary=b"not a program")).launch_refusal.name == "NotAProgram"
    assert (
        gather(subject()._replace(script_id=REWARDER.id)).launch_refusal.name == "DeclaredProgramIdMismatch"
    )


def built(folder, code, example, *names):
    scaffold.create(folder, example)
    (folder / "src" / "lib.rs").write_text(code)
    (folder / "rules.json").unlink()
    edit(folder / "agent.json", options=options("hold", *names))
    project = Project.read(folder)
    return gather(
        Subject(
            project.build(),
            project.script_id,
            project.declarations._replace(needs=subject(needs={"stateBytes": 1}).declarations.needs),
        )
    )


def test_crooked_code_is_found_out(tmp_path):
    code = Path(__file__).with_name("crooked.rs").read_text()
    evidence = built(tmp_path / "crooked", code, STARTER, "greedy", "skim", "count", "shrink", "fail")
    assert {(finding.kind, finding.option) for finding in evidence.faults} >= {
        ("hold_spends", None),
        ("hold_spends", 0),
        ("over_caps", 1),
        ("refused", 5),
        ("unguarded_decide", None),
    }
    notes = {(finding.kind, finding.option) for finding in evidence.findings if not finding.is_fault}
    assert notes == {("pays_out", 2), ("state_only", 3), ("size_order", 4)}
    assert evidence.of(0)[0].deeds.burned == 7
    assert evidence.of(2)[0].deeds.paid == Amounts(1234, 0)
    assert evidence.of(1)[0].refusal.name == "StepCapExceeded"
    assert evidence.of(5)[0].refusal == ("Custom", "custom program error: 0x9c4")


def test_an_option_that_needs_an_earlier_one_is_not_called_ignored(tmp_path):
    code = (HARVESTER.source / "src" / "lib.rs").read_text()
    code = code.replace("[0] = 0;", "[0] = 1;").replace("sales < MOST_SALES_IN_A_ROW", "sales == 1")
    code = code.replace("step_bps: 2500, day_bps: 5000", "step_bps: 500, day_bps: 2000")
    evidence = built(tmp_path / "crooked", code, HARVESTER, "buy", "sell")
    assert evidence.findings == []
    assert {(trial.after, trial.deeds.sold > 0) for trial in evidence.of(2)} == {(1, True)}


def stocked(example, holders=0):
    bench = Bench(subject(example))
    bench.ledger.airdrop(bench.at.pot, 100 * POT_LAMPORTS)
    for number in range(1, holders + 1):
        bench.traders.trade(
            bench.mint, bench.traders.reserves(bench.mint), number * INITIAL_REAL_TOKENS // 1000
        )
    return bench


def act(bench, option, size, holders=()):
    bench.decide(bench.decision(option, size, until=START + 60, bill=0))
    return bench.step(holders)[0].deeds


def test_the_rewarder_gives_in_proportion_with_each_option():
    bench = stocked(REWARDER, holders=3)
    before = {key: held.amount for key, held in bench.ledger.token_accounts(bench.mint).items()}
    holders = [key for key, amount in before.items() if 0 < amount < INITIAL_REAL_TOKENS // 100]
    assert len(holders) == 3
    assert [act(bench, option, 2, holders).bought > 0 for option in (1, 2)] == [True, False]
    assert [bench.ledger.tokens(key) / before[key] for key in holders] == pytest.approx([1.005**2] * 3)


def test_the_harvester_sells_at_most_three_times_between_buys():
    bench = stocked(HARVESTER, holders=10)
    sold = [act(bench, option, 0).sold > 0 for option in (1, 2, 2, 2, 2, 1, 2)]
    assert sold == [False, True, True, True, False, False, True]
