"""Every life twice: with the agent, and with one that always holds."""

import hashlib
from collections.abc import Callable, Sequence

from tailkeeper.building.backtest.lives import Life
from tailkeeper.building.backtest.results import Backtest, Coin
from tailkeeper.building.backtest.session import Session
from tailkeeper.building.bench import Subject
from tailkeeper.models.interface import Model
from tailkeeper.models.rules import RulesModel
from tailkeeper.models.service import Models
from tailkeeper.models.settings import ModelSettings
from tailkeeper.store.database import Database
from tailkeeper_sdk.declarations.rules import Rules
from tailkeeper_sdk.errors import BadInput


async def backtest(
    name: str,
    subject: Subject,
    lives: Sequence[Life],
    *,
    pot: int,
    ask_model: bool,
    on_progress: Callable[[float], None],
) -> Backtest:
    """A model costs money, so one that is configured is asked only on request."""
    if (agent := subject.declarations.agent) is None:
        raise BadInput("a script without agent.json always holds, so there is nothing to backtest")
    coins: list[Coin] = []

    def on_time(seconds: int) -> None:
        on_progress((len(coins) + seconds / lives[len(coins)].seconds) / len(lives))

    with Database.in_memory() as database:
        async with Models(ModelSettings.load(), database) as models:
            model = _configured(models) if ask_model else _rules(subject.declarations.rules)
            for life in lives:
                hold = await Session(subject, life, pot, database).hold(lambda _: None)
                run = await Session(subject, life, pot, database).act(agent, model, on_time)
                coins.append(Coin(life.name, life.simulated, life.seconds, run, hold))
    return Backtest(name, hashlib.sha256(subject.binary).hexdigest(), model.name, pot, coins)


def _configured(models: Models) -> Model:
    if models.companion is None:
        raise BadInput("--model needs a model: set TAILKEEPER_CHAT_URL and TAILKEEPER_CHAT_MODEL")
    return models.companion


def _rules(rules: Rules | None) -> Model:
    if rules is None:
        raise BadInput("there is no rules.json to answer: write one, or ask a model with --model")
    return RulesModel(rules)
