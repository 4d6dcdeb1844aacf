"""Every life twice: with the agent, and with one that always holds."""

import asyncio
import hashlib
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import NamedTuple

from tailkeeper.building.backtest.lives import Life
from tailkeeper.building.backtest.results import Backtest, Coin
from tailkeeper.building.backtest.session import Session
from tailkeeper.building.bench import Bench, Subject
from tailkeeper.companions.settings import CompanionSettings
from tailkeeper.models.interface import Model
from tailkeeper.models.rules import RulesModel
from tailkeeper.models.service import Models
from tailkeeper.models.settings import ModelSettings
from tailkeeper.store.database import Database
from tailkeeper_sdk.declarations.agent import Agent
from tailkeeper_sdk.declarations.rules import Rules
from tailkeeper_sdk.errors import BadInput

OnProgress = Callable[[float], None]
MOVES_WORTH_A_PROCESS = 1000


async def backtest(
    name: str, subject: Subject, lives: Sequence[Life], *, pot: int, ask_model: bool, on_progress: OnProgress
) -> Backtest:
    """A model costs money, so one that is configured is asked only on request."""
    if (agent := subject.declarations.agent) is None:
        raise BadInput("a script without agent.json always holds, so there is nothing to backtest")
    trial = _Trial(subject, agent, pot, CompanionSettings.load())
    with Database.in_memory() as database:
        async with Models(ModelSettings.load(), database) as models:
            model = _configured(models) if ask_model else _rules(subject.declarations.rules)
            # A model's budget is in this process.
            if ask_model or sum(len(life.moves) for life in lives[1:]) < MOVES_WORTH_A_PROCESS:
                coins = await trial.in_turn(model, lives, on_progress)
            else:
                coins = await trial.on_every_core(model, lives, on_progress)
    return Backtest(name, hashlib.sha256(subject.binary).hexdigest(), model.name, pot, coins)


class _Trial(NamedTuple):
    subject: Subject
    agent: Agent
    pot: int
    settings: CompanionSettings

    async def in_turn(self, model: Model, lives: Sequence[Life], on_progress: OnProgress) -> list[Coin]:
        coins: list[Coin] = []

        def on_time(seconds: int) -> None:
            on_progress((len(coins) + seconds / lives[len(coins)].seconds) / len(lives))

        with Database.in_memory() as database:
            for life in lives:
                setting = self.subject, life, self.pot, self.settings, database
                hold = await Session(*setting).hold(lambda _: None)
                run = await Session(*setting).act(self.agent, model, on_time)
                coins.append(Coin(life.name, life.simulated, life.seconds, run, hold))
        return coins

    async def on_every_core(self, model: Model, lives: Sequence[Life], on_progress: OnProgress) -> list[Coin]:
        Bench(self.subject)  # a script that cannot launch is refused here, and once
        pool = ProcessPoolExecutor(min(len(lives), os.cpu_count() or 1), get_context("spawn"))
        coins: list[Coin] = []
        try:
            for running in [pool.submit(self._alone, model, life) for life in lives]:
                coins += await asyncio.wrap_future(running)
                on_progress(len(coins) / len(lives))
        finally:
            pool.shutdown(cancel_futures=True)
        return coins

    def _alone(self, model: Model, life: Life) -> list[Coin]:
        return asyncio.run(self.in_turn(model, [life], lambda _: None))


def _configured(models: Models) -> Model:
    if models.companion is None:
        raise BadInput("--model needs a model: set TAILKEEPER_CHAT_URL and TAILKEEPER_CHAT_MODEL")
    return models.companion


def _rules(rules: Rules | None) -> Model:
    if rules is None:
        raise BadInput("there is no rules.json to answer: write one, or ask a model with --model")
    return RulesModel(rules)
