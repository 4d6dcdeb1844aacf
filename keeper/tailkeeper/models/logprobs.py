"""A chat model as a companion's: each question is answered by one token, whose probabilities are read."""

import asyncio
import math
from collections.abc import Sequence

from tailkeeper.models.chat import Chat, Token
from tailkeeper.models.interface import Answer, Tab
from tailkeeper.models.questions import WHICH_OPTION, WHICH_SIZE, briefing
from tailkeeper_sdk.decisions.record import State
from tailkeeper_sdk.declarations.agent import Agent
from tailkeeper_sdk.errors import BadData

# No "I", which also begins sentences.
_LETTERS = "ABCDEFGHJKLMNPQR"
_LEAST_ON_LABELS = 0.5
_ROUNDING = 0.02


def shares(tokens: Sequence[Token], labels: Sequence[str]) -> list[float]:
    """Whatever is on no label goes to the first, which must be the cautious answer.

    Scaling the labels up instead would turn a model's doubt into confidence.
    """
    found, places = [0.0] * len(labels), {label.casefold(): at for at, label in enumerate(labels)}
    for each in tokens:
        if each.logprob is not None and not each.logprob <= _ROUNDING:
            raise BadData("a logprob is not that of a probability")
        if each.logprob is not None and (at := places.get(each.token.strip().casefold())) is not None:
            found[at] += math.exp(each.logprob)
    total = sum(found)
    if total > 1 + _ROUNDING:
        raise BadData("the probabilities add up to more than 1")
    if total < _LEAST_ON_LABELS:
        raise BadData(f"only {total:.0%} of the model's probability is on the listed answers")
    found[0] += max(1 - total, 0)
    return [share / max(total, 1) for share in found]


class ChatModel:
    def __init__(self, chat: Chat) -> None:
        self.name = chat.model
        self._chat = chat

    async def answer(self, agent: Agent, state: State, tab: Tab) -> Answer:
        told, gates = briefing(agent, state), agent.gates or ()

        async def ask(question: str, labels: Sequence[str]) -> list[float]:
            return shares(await self._chat.first_token(told, question, tab), labels)

        async def choose(question: str, choices: Sequence[str]) -> list[float]:
            listed = [f"{letter}. {choice}" for letter, choice in zip(_LETTERS, choices, strict=False)]
            text = "\n".join([question, *listed, "Answer with one letter and nothing else."])
            return await ask(text, _LETTERS[: len(choices)]) if choices else []

        # Alone first: a model that fails is then asked once, and the others find the briefing cached.
        options = await choose(WHICH_OPTION, [f"{each.name}: {each.about}" for each in agent.options])
        try:
            async with asyncio.TaskGroup() as group:
                sizes = group.create_task(choose(WHICH_SIZE, agent.sizes or ()))
                yes_or_no = {
                    gate.name: group.create_task(ask(f"{gate.ask}\nAnswer Yes or No.", ("Yes", "No")))
                    for gate in gates
                }
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        return Answer(
            {option.name: share for option, share in zip(agent.options, options, strict=True)},
            sizes.result(),
            {name: min(asked.result()[0], 1) for name, asked in yes_or_no.items()},
        )
