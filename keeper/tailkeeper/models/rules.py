"""rules.json as a model that is always certain."""

from tailkeeper.models.interface import Answer, Tab
from tailkeeper_sdk.decisions.record import RULES_MODEL, State, numbers_of
from tailkeeper_sdk.declarations.agent import Agent
from tailkeeper_sdk.declarations.rules import Rules


class RulesModel:
    name = RULES_MODEL

    def __init__(self, rules: Rules) -> None:
        self._rules = rules

    async def answer(self, agent: Agent, state: State, tab: Tab) -> Answer:
        return Answer(*self._rules.weights(agent, numbers_of(state)))
