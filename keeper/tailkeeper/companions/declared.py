"""A stored declaration, ready to use."""

from typing import NamedTuple, Self

from tailkeeper.models.interface import Model
from tailkeeper.models.rules import RulesModel
from tailkeeper.store.agents import Declared
from tailkeeper_sdk.declarations.agent import Agent
from tailkeeper_sdk.declarations.rules import Rules


class Script(NamedTuple):
    declared: Declared
    agent: Agent | None
    model: Model | None
    hashes: tuple[bytes | None, bytes | None]
    """Of agent.json and rules.json, which must be the approval's."""

    @classmethod
    def load(cls, declared: Declared, configured: Model | None) -> Self:
        """Rules answer only where no model is configured, never for one that fails."""
        agent = Agent.from_value(declared.agent) if declared.agent else None
        rules = Rules.from_value(declared.rules) if declared.rules else None
        model = configured or (RulesModel(rules) if rules else None)
        hashes = (agent.digest() if agent else None, rules.digest() if rules else None)
        return cls(declared, agent, model if agent else None, hashes)

    @property
    def model_name(self) -> str | None:
        return self.model.name if self.model else None
