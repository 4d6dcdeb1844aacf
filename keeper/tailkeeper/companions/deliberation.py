"""One question to a model. Whatever goes wrong, the outcome is a hold with its reason."""

import time
from typing import NamedTuple

from tailkeeper.loops import report
from tailkeeper.models.interface import Model, OverBudget, Tab
from tailkeeper.models.text import one_line
from tailkeeper_sdk.clock import Clock, within
from tailkeeper_sdk.decisions.record import RULES_MODEL, State, Usage
from tailkeeper_sdk.decisions.verdict import Outcome, Probabilities, Reason, held, judge, normalise
from tailkeeper_sdk.declarations.agent import Agent
from tailkeeper_sdk.errors import BadData, TailkeeperError

_LONGEST_TEXT = 200


class Deliberation(NamedTuple):
    outcome: Outcome
    model: str | None = None
    probabilities: Probabilities | None = None
    usage: Usage | None = None

    @property
    def cost(self) -> int:
        """The lamports that a bill can pass on."""
        return (self.usage.cost or 0) if self.usage else 0


async def deliberate(
    model: Model | None, agent: Agent, state: State, clock: Clock, deadline: float, coin: str | None = None
) -> Deliberation:
    if unknown := [name for name, fact in state.items() if fact is None]:
        return Deliberation(held(Reason.UNKNOWN_FACT, ", ".join(unknown)))
    if model is None:
        return Deliberation(held(Reason.NO_MODEL))
    tab, began, probabilities = Tab(coin), time.monotonic(), None
    try:
        answer = await within(clock, deadline - clock.now(), model.answer(agent, state, tab))
        if clock.now() > deadline:
            raise TimeoutError
        probabilities = normalise(agent, *answer)
        outcome = judge(agent, probabilities)
    except Exception as error:
        outcome = _hold_for(error, model)
    usage = Usage(round((time.monotonic() - began) * 1000), tab.tokens, tab.cost)
    return Deliberation(
        outcome, name_of(model.name, tab), probabilities, None if model.name == RULES_MODEL else usage
    )


def name_of(configured: str, tab: Tab) -> str:
    own = one_line(tab.model or "", _LONGEST_TEXT)
    # Verifiers hold a record with the rules' name to the rules, so no server may take that name.
    return configured if own in ("", RULES_MODEL) else own


def _hold_for(error: Exception, model: Model) -> Outcome:
    match error:
        case TimeoutError():
            return held(Reason.LATE)
        case OverBudget():
            return held(Reason.OVER_BUDGET)
        case TailkeeperError():
            reason = Reason.BAD_ANSWER if isinstance(error, BadData) else Reason.MODEL_FAILED
            return held(reason, str(error)[:_LONGEST_TEXT])
    # A foreign error's text may hold the provider's address, so it stays out of the public record.
    report(f"the model {model.name}", error)
    return held(Reason.MODEL_FAILED)
