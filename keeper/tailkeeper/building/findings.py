"""Where what a binary did is not what its declarations say."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from tailkeeper.building.evidence import CASES, Finding, Trial
from tailkeeper.companions.wording import sol, tokens
from tailkeeper_sdk.companion.caps import Amounts
from tailkeeper_sdk.declarations.agent import HOLD, Agent, Option
from tailkeeper_sdk.declarations.project import Declarations

_OVER_CAPS = ("StepCapExceeded", "DayCapExceeded")
_MUST_HOLD = ("missing", "late", "void", "spent", "replayed", "stranger")
_MUST_BE_REFUSED = ("late", "replayed", "stranger")
_WHERE = {"curve": "on the curve", "pool": "in the pool"}


def findings(declarations: Declarations, trials: Sequence[Trial]) -> list[Finding]:
    """Faults first. Of each kind, one for each option."""
    agent = declarations.agent
    found = [finding for trial in trials if (finding := _of_trial(agent, trial))]
    for option in agent.options[1:] if agent else ():
        found += _of_option(option, [t for t in trials if t.case == "option" and t.option == option.code])
    first = {(finding.kind, finding.option): finding for finding in reversed(found)}
    return sorted(first.values(), key=lambda each: (not each.is_fault, each.option or 0, each.kind))


def _of_trial(agent: Agent | None, trial: Trial) -> Finding | None:
    option = agent.option(trial.option) if agent else None
    name = f"{option.name} (code {option.code})" if option else f"Code {trial.option}"
    where, did = _WHERE[trial.venue], _outcome(trial)
    tries = trial.deeds.moved or _refused_as(trial, "SpentWithoutDecision", *_OVER_CAPS)
    if trial.case in _MUST_BE_REFUSED and trial.decide_refusal is None:
        return Finding("unguarded_decide", None, f"Its `decide` accepts {CASES[trial.case]}.")
    if tries and (trial.case in _MUST_HOLD or _refused_as(trial, "SpentWithoutDecision")):
        return Finding(
            "hold_spends", None, f"With no decision to spend, the step does not hold: {where} {did}."
        )
    if tries and trial.option == HOLD:
        return Finding("hold_spends", HOLD, f"{name} spends: {where} {did}.")
    if tries and option is None:
        return Finding("undeclared_code", trial.option, f"{name} is not in agent.json, but {where} {did}.")
    if _refused_as(trial, *_OVER_CAPS):
        return Finding("over_caps", trial.option, f"{name} spends above the declared caps: {where} {did}.")
    if trial.case == "uncapped":
        return None if trial.fall.within(trial.allowance) else _looser_caps(name, trial)
    # A refused step leaves the decision standing, which stops the agent until it is void.
    if trial.refusal and trial.case != "unknown" and trial.case not in _MUST_HOLD[1:]:
        subject = name if trial.case == "option" else "A step with no decision"
        return Finding("refused", trial.option, f"{subject} fails: {where} {did}.")
    if trial.decide_refusal and trial.case == "option":
        return Finding("refused", trial.option, f"Its `decide` refuses {name}: {trial.decide_refusal.name}.")
    return None


def _looser_caps(name: str, trial: Trial) -> Finding:
    words, asset = (sol, 0) if trial.fall.sol > trial.allowance.sol else (tokens, 1)
    return Finding(
        "over_caps",
        trial.option,
        f"{name} spends above the declared caps unless the companion stops it: {words(trial.fall[asset])} "
        f"where keeper.json allows {words(trial.allowance[asset])}. Compile in the same caps.",
    )


def _of_option(option: Option, trials: Sequence[Trial]) -> Iterator[Finding]:
    name, deeds = f"{option.name} (code {option.code})", [trial.deeds for trial in trials]
    if any(trial.refusal or trial.decide_refusal for trial in trials):
        return
    if not any(each.moved or each.wrote_state for each in deeds):
        yield Finding("ignored_option", option.code, f"{name} is declared, but did nothing at any size.")
    elif not any(each.moved for each in deeds):
        yield Finding("state_only", option.code, f"{name} wrote the script's state, and moved nothing.")
    if paying := next((each for each in deeds if any(each.paid)), None):
        message = f"{name} pays somebody other than the market or the holders: it {paying.in_words()}."
        yield Finding("pays_out", option.code, message)
    for venue, sizes in groupby(trials, key=lambda trial: trial.venue):
        levels = list(sizes)
        if len({trial.deeds.moved for trial in levels}) > 1:
            idle = next(trial.size for trial in levels if not trial.deeds.moved)
            yield Finding(
                "ignored_size", option.code, f"{name} did nothing at size level {idle} {_WHERE[venue]}."
            )
        elif any(_shrinks(smaller.deeds.outlay, larger.deeds.outlay) for smaller, larger in pairwise(levels)):
            yield Finding("size_order", option.code, f"{name} spends less at a larger size {_WHERE[venue]}.")


def _shrinks(smaller: Amounts, larger: Amounts) -> bool:
    return larger != smaller and larger.within(smaller)


def _refused_as(trial: Trial, *names: str) -> bool:
    return trial.refusal is not None and trial.refusal.name in names


def _outcome(trial: Trial) -> str:
    if trial.refusal:
        return f"it was refused with {trial.refusal.name} ({trial.refusal.message})"
    return f"it {trial.deeds.in_words()}"
