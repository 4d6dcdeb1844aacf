"""TypeSafe's System One, through its own SDK: the option, the size and the gates in one request."""

from collections.abc import Collection

import httpx2
from typesafe_sdk import (
    AsyncTypeSafeClient,
    Choice,
    Noul,
    RetryPolicy,
    Score,
    SystemOneResponse,
    TypeSafeError,
)
from typesafe_sdk.constants import DEFAULT_BASE_URL

from tailkeeper.models.interface import Answer, ModelFailed, Tab
from tailkeeper.models.meter import Meter
from tailkeeper.models.questions import WHICH_OPTION, WHICH_SIZE, briefing
from tailkeeper.models.server import Server
from tailkeeper_sdk.decisions.record import State
from tailkeeper_sdk.declarations.agent import Agent
from tailkeeper_sdk.errors import BadData

_GATE = "gate_"
# The server rounds each probability, so they add up only roughly.
_ROUNDING = 0.1


class _Through(httpx2.AsyncBaseTransport):
    """Hands the SDK's requests to our own client, which has the address, the key and the limits."""

    def __init__(self, server: Server) -> None:
        self._server = server

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        return httpx2.Response(200, content=await self._server.post(await request.aread()))


class SystemOne:
    def __init__(self, model: str, server: Server, meter: Meter) -> None:
        self.name = model
        self._meter = meter
        self._client = AsyncTypeSafeClient(
            api_key="unused",
            base_url=DEFAULT_BASE_URL,
            model=model,
            retry=RetryPolicy(max_retries=0),
            http_client=httpx2.AsyncClient(transport=_Through(server), trust_env=False),
            compression=False,
        )

    async def answer(self, agent: Agent, state: State, tab: Tab) -> Answer:
        told, questions = briefing(agent, state), _questions(agent)
        size = len(told) + sum(len(question.model_dump_json()) for question in questions.values())
        async with self._meter.request(tab, prompt_bytes=size, reply_tokens=0) as tokens:
            try:
                reply = await self._client.system_one(told, questions)
            except (TypeSafeError, RecursionError):
                raise ModelFailed("the model's reply is not a System One answer") from None
            tokens.reported(reply.usage.input_tokens, reply.usage.output_tokens)
        tab.model = reply.model
        return _read(agent, reply)


def _questions(agent: Agent) -> dict[str, Choice | Score | Noul]:
    options = {option.name: option.about for option in agent.options}
    questions: dict[str, Choice | Score | Noul] = {
        "option": Choice(instructions=WHICH_OPTION, criteria=options)
    }
    if agent.sizes:
        questions["size"] = Score(instructions=WHICH_SIZE, criteria=list(agent.sizes))
    return questions | {_GATE + gate.name: Noul(instructions=gate.ask) for gate in agent.gates or ()}


def _read(agent: Agent, reply: SystemOneResponse) -> Answer:
    """Only the probabilities count. Its `confidence` is worked out again, and its `score` is a mean."""
    try:
        options = reply.choices["option"].probabilities
        levels = reply.scores["size"].probabilities if agent.sizes else {}
        sizes = [levels[level] for level in range(len(levels))]
        gates = {gate.name: reply.nouls[_GATE + gate.name].noul for gate in agent.gates or ()}
    except KeyError:
        raise BadData("the answer leaves out a question or a size") from None
    if not (_adds_up(options.values()) and _adds_up(sizes or [1])):
        raise BadData("the probabilities do not add up to 1")
    return Answer(options, sizes, gates)


def _adds_up(probabilities: Collection[float]) -> bool:
    return abs(sum(probabilities) - 1) <= _ROUNDING
