"""What the companion keeper asks of any model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from tailkeeper_sdk.decisions.record import State
from tailkeeper_sdk.declarations.agent import Agent
from tailkeeper_sdk.errors import TailkeeperError


class ModelFailed(TailkeeperError):
    """The message is public: it never quotes the server, whose errors can repeat the key."""


class NotServed(ModelFailed):
    """The request was turned away or never arrived, so it cost nothing."""


class BadRequest(NotServed):
    """HTTP 400."""


class OverBudget(ModelFailed):
    pass


@dataclass
class Tab:
    """What some questions have cost so far. It stays true when one of them fails or is cancelled."""

    coin: str | None = None
    """Whose budget they come out of."""
    tokens: int = 0
    cost: int | None = None
    """Lamports. None while no price is known."""
    model: str | None = None
    """The name that the model gave for itself, since aliases move."""


class Answer(NamedTuple):
    """Weights as the model gave them; they are checked and normalised afterwards."""

    options: Mapping[str, float]
    sizes: Sequence[float]
    gates: Mapping[str, float]


class Model(Protocol):
    @property
    def name(self) -> str:
        """As it was configured."""

    async def answer(self, agent: Agent, state: State, tab: Tab) -> Answer:
        """Every fact of `state` is known. Raises a `TailkeeperError` whose message may be published."""
