"""What the companion keeper asks of any model."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from tailkeeper_sdk.decisions.record import State
from tailkeeper_sdk.declarations.agent import Agent


class Answer(NamedTuple):
    """Weights as the model gave them; they are checked and normalised afterwards."""

    model: str
    """The name that the model gave for itself, since aliases move."""
    options: Mapping[str, float]
    sizes: Sequence[float]
    gates: Mapping[str, float]
    cost: int = 0
    """Lamports."""


class Model(Protocol):
    @property
    def name(self) -> str:
        """What a record says when no answer came."""

    async def answer(self, agent: Agent, state: State) -> Answer:
        """Every fact of `state` is known. Raises a `TailkeeperError` whose message may be published."""
