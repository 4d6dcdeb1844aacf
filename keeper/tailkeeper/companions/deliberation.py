"""One question to a model. Whatever goes wrong, the outcome is a hold with its reason."""

from typing import NamedTuple

from tailkeeper.loops import report
from tailkeeper.models.interface import Model
from tailkeeper_sdk.clock import Clock, within
from tailkeeper_sdk.decisions.record import State
from tailkeeper_sdk.decisions.verdict import Outcome, Probabilities, Reason, held, judge, normalise
from tailkeeper_sdk.declarations.agent import Agent
from tailkeeper_sdk.errors import BadData, TailkeeperError

_LONGEST_TEXT = 200


class Deliberation(NamedTuple):
    outcome: Outcome
    model: str | None = None
    probabilities: Probabilities | None = None
    cost: int = 0


async def deliberate(
    model: Model | None, agent: Agent, state: State, clock: Clock, deadline: float
) -> Deliberation:
    if unknown := [name for name, fact in state.items() if fact is None]:
        return Deliberation(held(Reason.UNKNOWN_FACT, ", ".join(unknown)))
    if model is None:
        return Deliberation(held(Reason.NO_MODEL))
    try:
        answer = await within(clock, deadline - clock.now(), model.answer(agent, state))
    except TimeoutError:
        return Deliberation(held(Reason.LATE), model.name)
    except TailkeeperError as error:
        return Deliberation(held(Reason.MODEL_FAILED, str(error)[:_LONGEST_TEXT]), model.name)
    except Exception as error:
        # A foreign error's text may hold the provider's address, so it stays out of the public record.
        report(f"the model {model.name}", error)
        return Deliberation(held(Reason.MODEL_FAILED), model.name)
    name = answer.model[:_LONGEST_TEXT]
    if clock.now() > deadline:
        return Deliberation(held(Reason.LATE), name, cost=answer.cost)
    try:
        probabilities = normalise(agent, answer.options, answer.sizes, answer.gates)
    except BadData as error:
        return Deliberation(held(Reason.BAD_ANSWER, str(error)), name, cost=answer.cost)
    return Deliberation(judge(agent, probabilities), name, probabilities, answer.cost)
