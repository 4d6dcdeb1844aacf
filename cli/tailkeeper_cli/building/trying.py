"""`tailkeeper test`: the evidence as tables."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import get_args

import msgspec
from rich.console import Console
from rich.table import Column, Table

from tailkeeper.building.evidence import CASES, Evidence, Trial, Venue
from tailkeeper.building.project import Project
from tailkeeper.building.trials import POT_LAMPORTS, POT_TOKENS, gather
from tailkeeper.companions.wording import sol, tokens
from tailkeeper_cli.building.subject import subject_of
from tailkeeper_sdk.companion.step import STEP_COMPUTE_UNITS
from tailkeeper_sdk.declarations.agent import HOLD, Agent

_TITLES = {"curve": "On the curve", "pool": "In the pool"}


def try_script(folder: Path, binary: Path | None, *, as_json: bool) -> bool:
    """Whether it has no fault."""
    project = Project.read(folder)
    evidence = gather(subject_of(project, binary))
    if as_json:
        print(msgspec.json.encode({"ok": not evidence.faults, **msgspec.structs.asdict(evidence)}).decode())
    else:
        _show(project.declarations.agent, evidence)
    return not evidence.faults


def _show(agent: Agent | None, evidence: Evidence) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    for venue in get_args(Venue) if evidence.trials else ():
        numbers = (Column(heading, justify="right") for heading in ("SOL cap", "Coin cap", "Units"))
        table = Table(_TITLES[venue], "The step", *numbers, box=None, pad_edge=False)
        for row in _rows(agent, [trial for trial in evidence.trials if trial.venue == venue]):
            table.add_row(*row)
        console.print(table, "")
    if evidence.trials:
        decide = max((t.decide_units or 0 for t in evidence.trials if not t.decide_refusal), default=0)
        print(f"The pot held {sol(POT_LAMPORTS)} and {tokens(POT_TOKENS)}. A cap shows the share used.")
        print(f"A step may use {STEP_COMPUTE_UNITS:,} compute units. `decide` used {decide:,}.")
    for finding in evidence.findings:
        print(f"{'Fault' if finding.is_fault else 'Note'}: {finding.message}")
    print(f"Trials: {len(evidence.trials)}. Faults: {len(evidence.faults) or 'none'}.")


def _rows(agent: Agent | None, trials: Sequence[Trial]) -> Iterator[tuple[str, ...]]:
    """One for each option and size. The other cases get one for each different outcome."""
    rows: dict[tuple[str, str], list[Trial]] = {}
    for trial in sorted(trials, key=lambda trial: list(CASES).index(trial.case)):
        if trial.case != "uncapped":
            rows.setdefault((_label(agent, trial), _outcome(trial)), []).append(trial)
    for (label, outcome), alike in rows.items():
        used = (max(t.fall[asset] / (t.allowance[asset] or 1) for t in alike) for asset in (0, 1))
        shares = (f"{share:.1%}" if share else "-" for share in used)
        yield label, outcome, *shares, f"{max(trial.step_units for trial in alike):,}"


def _label(agent: Agent | None, trial: Trial) -> str:
    option = agent.option(trial.option) if agent else None
    if trial.case == "unknown":
        return "unknown size" if option else "unknown code"
    if not (agent and option and trial.case == "option"):
        return f"{trial.case} decision" if trial.case != "stranger" else "stranger's decision"
    size = f", {agent.sizes[trial.size]}" if agent.sizes and option.code != HOLD else ""
    first = agent.option(trial.after) if trial.after else None
    return f"{option.name}{size}{f', after {first.name}' if first else ''}"


def _outcome(trial: Trial) -> str:
    did = "held" if trial.deeds.in_words() == "nothing" else trial.deeds.in_words()
    if trial.refusal:
        did = f"refused: {trial.refusal.name}"
    return f"{did} (`decide`: {trial.decide_refusal.name})" if trial.decide_refusal else did
