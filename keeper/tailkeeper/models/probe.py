"""One real question to each configured model, to tell an operator whether it works."""

from typing import NamedTuple

from tailkeeper.companions.deliberation import deliberate
from tailkeeper.models.chat import Chat
from tailkeeper.models.interface import Model, ModelFailed
from tailkeeper.models.service import Models
from tailkeeper_sdk.clock import WallClock
from tailkeeper_sdk.decisions.record import Fact, State
from tailkeeper_sdk.declarations.agent import Agent

_DEADLINE_S = 30
_AGENT = {
    "version": 1,
    "instruction": "Buy when the price is in a deep dip. Otherwise hold.",
    "options": [
        {"code": 0, "name": "hold", "about": "Do nothing."},
        {"code": 1, "name": "buy", "about": "Buy the coin."},
    ],
    "state": ["dip"],
    "confidence": 0.5,
    "cadence": {"on": "step", "minSecs": 60},
}
_STATE: State = {"dip": Fact({"hourBps": 4000}, "The price is 40% under the hour's high: a deep dip.")}


class Probe(NamedTuple):
    use: str
    model: str
    ok: bool
    detail: str


async def probe(models: Models) -> list[Probe]:
    companion, chat = models.companion, models.chat("desks")
    return [*([await _decide(companion)] if companion else []), *([await _talk(chat)] if chat else [])]


async def _decide(model: Model) -> Probe:
    clock = WallClock()
    result = await deliberate(model, Agent.from_value(_AGENT), _STATE, clock, clock.now() + _DEADLINE_S)
    if result.probabilities is None or result.usage is None:
        cause = result.outcome.detail or result.outcome.reason
        return Probe("companions", model.name, False, f"{cause}; every companion would hold")
    unpriced = "; it has no price, so bills leave out its cost" if result.usage.cost is None else ""
    detail = f"gave probabilities in {result.usage.latency_ms} ms{unpriced}"
    return Probe("companions", result.model or model.name, True, detail)


async def _talk(chat: Chat) -> Probe:
    try:
        await chat.ask("Answer in one word.", "What colour is snow?", deadline_s=_DEADLINE_S)
    except ModelFailed as error:
        return Probe("desks and prose", chat.model, False, str(error))
    return Probe("desks and prose", chat.model, True, "answered")
