"""The reading: what an agent says that it may do, beside what its compiled code was seen to do."""

from collections.abc import Iterator

from tailkeeper.building.evidence import Evidence, Trial
from tailkeeper.companions.wording import percent
from tailkeeper.launching import describing
from tailkeeper_sdk.companion.caps import Caps
from tailkeeper_sdk.declarations.agent import Agent, Option
from tailkeeper_sdk.replies.workshop import Flag, Judgement, Reading
from tailkeeper_sdk.source import Source

_PAIR = Flag(
    "pair",
    "It is half of a pair. The hook was not built or tried, and a pair cannot be launched on pump.fun.",
    fault=False,
)


def read(source: Source, binary: bytes, evidence: Evidence) -> Reading:
    needs, agent, _ = source.declarations
    flags = [Flag(each.kind, each.message, each.is_fault) for each in evidence.findings]
    return Reading(
        binary_hash=evidence.binary_hash,
        binary_bytes=len(binary),
        trials=len(evidence.trials),
        may_do=[*describing.reading(agent), *_powers(source)],
        worst_case=describing.worst_case(Caps(needs.caps.step_bps, needs.caps.day_bps)),
        options=[_judged(agent, option, evidence) for option in agent.options] if agent else [],
        flags=[*flags, _PAIR] if source.is_pair else flags,
    )


def _powers(source: Source) -> Iterator[str]:
    needs = source.declarations.needs
    yield (
        f"It may spend {percent(needs.caps.step_bps)} of the pot in a step,"
        f" and {percent(needs.caps.day_bps)} in a day."
    )
    if needs.swap_accounts:
        yield "Its step gets the accounts to trade the coin."
    if needs.mint_writable:
        yield "Its step can burn the pot's tokens."
    if needs.holdings:
        yield f"Its step is passed up to {needs.holdings.per_step} holders, and can pay them."


def _judged(agent: Agent, option: Option, evidence: Evidence) -> Judgement:
    """Alike outcomes are told once, with the sizes and markets that gave them."""
    trials, outcomes = evidence.of(option.code), dict[str, list[str]]()
    for trial in trials:
        size = f", {agent.sizes[trial.size]}" if agent.sizes else ""
        before = agent.option(trial.after) if trial.after is not None else None
        setting = f"{trial.venue.capitalize()}{size}{f', after {before.name}' if before else ''}"
        outcomes.setdefault(_outcome(trial), []).append(setting)
    did = [
        f"{'Every trial' if len(settings) == len(trials) else '; '.join(settings)}: {outcome}"
        for outcome, settings in outcomes.items()
    ]
    faults = [fault.kind for fault in evidence.faults if fault.option == option.code]
    return Judgement(option.code, option.name, option.about, did, list(faults))


def _outcome(trial: Trial) -> str:
    refusal = trial.decide_refusal or trial.refusal
    return f"refused with {refusal.name}" if refusal else trial.deeds.in_words()
