"""From a model's probabilities to what happens. The keeper applies this, and `verify` applies it again."""

import math
from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from fractions import Fraction
from functools import cache, lru_cache
from itertools import accumulate

from msgspec import Struct

from tailkeeper_sdk.declarations.agent import HOLD, Agent
from tailkeeper_sdk.errors import BadData

ONE = 1_000_000


class Reason(StrEnum):
    ACT = "act"
    CHOSE_HOLD = "chose_hold"
    LOW_CONFIDENCE = "low_confidence"
    GATE = "gate"
    LATE = "late"
    UNKNOWN_FACT = "unknown_fact"
    NO_MODEL = "no_model"
    MODEL_FAILED = "model_failed"
    BAD_ANSWER = "bad_answer"
    OVER_BUDGET = "over_budget"


UNANSWERED = frozenset(Reason) - {Reason.ACT, Reason.CHOSE_HOLD, Reason.LOW_CONFIDENCE, Reason.GATE}


class Probabilities(Struct, frozen=True, forbid_unknown_fields=True):
    """In millionths. Options add up to one million, and so do sizes, where there are any."""

    options: dict[str, int]
    sizes: list[int]
    gates: dict[str, int]
    """Of the answer "yes"."""


class Outcome(Struct, frozen=True, forbid_unknown_fields=True, rename="camel"):
    option: int
    """The code that the step gets: 0 unless the reason is `act`."""
    size: int
    confidence_bps: int | None
    """In the likeliest option; None without an answer."""
    reason: Reason
    detail: str | None = None
    """The gate that stopped it, the facts that were unknown, or how the model failed."""


def held(reason: Reason, detail: str | None = None) -> Outcome:
    """A hold that no answer stands behind."""
    return Outcome(HOLD, 0, None, reason, detail)


def normalise(
    agent: Agent, options: Mapping[str, float], sizes: Sequence[float], gates: Mapping[str, float]
) -> Probabilities:
    """Raises `BadData` for an answer that is incomplete, not finite, or about something else."""
    names, asked = [option.name for option in agent.options], [gate.name for gate in agent.gates or ()]
    if set(options) != set(names) or set(gates) != set(asked) or len(sizes) != len(agent.sizes or ()):
        raise BadData("the answer does not cover exactly the declared options, sizes and gates")
    if not all(0 <= gates[name] <= 1 for name in asked):
        raise BadData("a gate's probability is not between 0 and 1")
    return Probabilities(
        dict(zip(names, _millionths(*map(options.__getitem__, names)), strict=True)),
        list(_millionths(*sizes)) if sizes else [],
        {name: round(gates[name] * ONE) for name in asked},
    )


@lru_cache(maxsize=1024)  # rules.json gives the same few answers again and again
def _millionths(*weights: float) -> tuple[int, ...]:
    if not all(0 <= weight < math.inf for weight in weights) or not any(weights):
        raise BadData("the probabilities are negative, not finite, or all zero")
    ratios = [weight.as_integer_ratio() for weight in map(float, weights)]
    scale = max(below for _, below in ratios)
    exact = [above * (scale // below) for above, below in ratios]
    total = sum(exact)
    shares = [weight * ONE // total for weight in exact]
    # What rounding down left over goes to the largest remainders; the sort keeps earlier ones first.
    for index in sorted(range(len(exact)), key=lambda i: -(exact[i] * ONE % total))[: ONE - sum(shares)]:
        shares[index] += 1
    return tuple(shares)


def is_normal(agent: Agent, answer: Probabilities) -> bool:
    """Whether `normalise` could have given it."""
    shares = *answer.options.values(), *answer.sizes, *answer.gates.values()
    return (
        answer.options.keys() == {option.name for option in agent.options}
        and answer.gates.keys() == {gate.name for gate in agent.gates or ()}
        and len(answer.sizes) == len(agent.sizes or ())
        and sum(answer.options.values()) == sum(answer.sizes or [ONE]) == ONE
        and 0 <= min(shares) <= max(shares) <= ONE
    )


@cache
def _as_typed(limit: float, scale: int, to_whole: Callable[[Fraction], int]) -> int:
    # The builder typed 0.7, not the float just under it.
    return to_whole(Fraction(repr(limit)) * scale)


def judge(agent: Agent, answer: Probabilities) -> Outcome:
    best = max(agent.options, key=lambda option: answer.options[option.name])
    count = len(agent.options)
    confidence = (count * answer.options[best.name] - ONE) * 10_000 // ((count - 1) * ONE)
    if best.code == HOLD:
        return Outcome(HOLD, 0, confidence, Reason.CHOSE_HOLD)
    if confidence < _as_typed(agent.confidence, 10_000, math.ceil):
        return Outcome(HOLD, 0, confidence, Reason.LOW_CONFIDENCE)
    for gate in agent.gates or ():
        if answer.gates[gate.name] > _as_typed(gate.max, ONE, math.floor):
            return Outcome(HOLD, 0, confidence, Reason.GATE, gate.name)
    median = next((level for level, below in enumerate(accumulate(answer.sizes)) if 2 * below >= ONE), 0)
    return Outcome(best.code, median, confidence, Reason.ACT)
