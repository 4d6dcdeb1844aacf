"""Works each decision out again from the declarations: its answer under rules.json, and its outcome."""

from tailkeeper_sdk.decisions.record import RULES_MODEL, Decision, numbers_of
from tailkeeper_sdk.decisions.verdict import (
    UNANSWERED,
    Outcome,
    Probabilities,
    Reason,
    held,
    is_normal,
    judge,
    normalise,
)
from tailkeeper_sdk.declarations.agent import Agent
from tailkeeper_sdk.declarations.catalog import NUMBERS
from tailkeeper_sdk.declarations.rules import Rules
from tailkeeper_sdk.tail import MAX_LIFE_S


class Judge:
    def __init__(self, agent: Agent, rules: Rules | None) -> None:
        self.agent, self._rules = agent, rules
        self.by_rules = 0
        """How many answers were worked out again."""
        self._shown = {name: set(NUMBERS[name]) for name in agent.state}
        # Most decisions repeat the answer before them.
        self._sound: tuple[Probabilities, Outcome] | None = None

    def fault(self, record: Decision) -> str | None:
        known = all(record.state.values())
        return (
            self._misshown(record)
            or self._misjudged(record, known)
            or _misacted(record)
            or self._against_the_rules(record, known)
        )

    def _misshown(self, record: Decision) -> str | None:
        state, shown = record.state, self._shown
        if state.keys() != shown.keys() or any(
            fact and fact.numbers.keys() != shown[name] for name, fact in state.items()
        ):
            return "does not show exactly the declared facts"
        return None

    def _misjudged(self, record: Decision, known: bool) -> str | None:
        outcome, answer = record.outcome, record.probabilities
        if answer is None:
            plain = outcome.reason in UNANSWERED and outcome == held(outcome.reason, outcome.detail)
            return None if plain else "has no probabilities, and is no plain hold"
        if not known:
            return "was answered while a fact was unknown"
        if (answer, outcome) != self._sound:
            if not is_normal(self.agent, answer):
                return "has probabilities that do not fit the declaration or do not add up"
            if outcome != (due := judge(self.agent, answer)):
                return (
                    f"is not what its probabilities give: {due.reason}, option {due.option}, size {due.size}"
                )
            self._sound = answer, outcome
        return None

    def _against_the_rules(self, record: Decision, known: bool) -> str | None:
        agent, rules, reason = self.agent, self._rules, record.outcome.reason
        if reason is Reason.NO_MODEL:
            return "holds for want of a model, though rules.json could answer" if rules else None
        if record.model != RULES_MODEL or reason is Reason.LATE:
            return None
        if rules is None or not known:
            return "names rules.json, which could not have answered"
        self.by_rules += 1
        if record.probabilities != normalise(agent, *rules.weights(agent, numbers_of(record.state))):
            return "is not the answer that rules.json gives for its facts"
        return None


def _misacted(record: Decision) -> str | None:
    if (record.action is not None) != (record.outcome.reason is Reason.ACT):
        return "its action does not follow from its outcome"
    if record.action and record.action.until > record.time + MAX_LIFE_S:
        return "stands for more than 10 minutes after its facts"
    return None
