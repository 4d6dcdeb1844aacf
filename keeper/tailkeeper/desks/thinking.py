"""Turns with the model. They run beside the looks, so a slow answer holds up only its own desk."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from tailkeeper.desks import turn
from tailkeeper.desks.desk import Desk, Pick, Trader, Verdict
from tailkeeper.desks.settings import DeskSettings
from tailkeeper.loops import report
from tailkeeper.models.chat import Chat
from tailkeeper.models.interface import ModelFailed, Tab
from tailkeeper.store.desk_writes import Caller
from tailkeeper_sdk.clock import Clock
from tailkeeper_sdk.replies.desks import Line, LineKind
from tailkeeper_sdk.replies.market import Sighting


class Question(NamedTuple):
    desk: Desk
    shortlist: Sequence[Sighting]
    listed: Sequence[Sighting]
    record: Sequence[str]


class Thinking:
    def __init__(self, chat: Chat, clock: Clock, settings: DeskSettings, trader: Trader | None) -> None:
        self._chat = chat
        self._clock = clock
        self._settings = settings
        self._trader = trader
        self._questions: asyncio.Queue[Question] = asyncio.Queue()
        self._verdicts: list[Verdict] = []
        self._open: dict[Desk, Sequence[Sighting]] = {}

    def ask(self, question: Question) -> None:
        question.desk.thinking = True
        self._open[question.desk] = question.listed
        self._questions.put_nowait(question)

    def undecided(self) -> set[str]:
        """The mints that an answer still to come may call."""
        return {sighting.mint for listed in self._open.values() for sighting in listed}

    def take_verdicts(self) -> list[Verdict]:
        verdicts, self._verdicts = self._verdicts, []
        for verdict in verdicts:
            verdict.desk.thinking = False
            del self._open[verdict.desk]
        return verdicts

    async def run(self) -> None:
        async with asyncio.TaskGroup() as turns:
            while True:
                turns.create_task(self._answer(await self._questions.get()))

    async def _answer(self, question: Question) -> None:
        try:
            verdict = await self._turn(question)
        except ModelFailed as error:
            verdict = self._fall_back(question.desk, str(error))
        except Exception as error:
            report("a desk's turn", error)
            verdict = self._fall_back(question.desk, "the turn failed")
        self._verdicts.append(verdict)

    async def _turn(self, question: Question) -> Verdict:
        desk, shortlist, listed, record = question
        coin, asked_at = desk.coin, self._clock.now()
        holdings = list(self._trader.holdings(coin.mint))[: turn.MAX_POSITIONS] if self._trader else []
        prompt = turn.prompt(record, coin.archetype, coin.directive, listed, holdings)
        patience, tab = self._settings.trade_think_s, Tab(coin.mint)
        reply = await self._chat.ask(turn.INSTRUCTION, prompt, deadline_s=patience, tab=tab)
        answer = turn.parse(reply, len(listed), len(holdings))
        now = self._clock.now()
        think_s = round(now - asked_at, 2)
        if answer.action == "call":
            caller = Caller(coin.mint, answer.why, self._chat.model, think_s)
            return Verdict(desk, shortlist, Pick(listed[answer.place], "model", caller))
        kind: LineKind = answer.action
        text = f"Passed. {answer.why}"
        if answer.action == "sell" and self._trader:
            held = holdings[answer.place]
            self._trader.sell(coin.mint, held.mint, answer.percent)
            text = f"Selling {answer.percent}% of ${held.ticker}. {answer.why}"
        return Verdict(desk, shortlist, line=Line(coin.mint, now, kind, text, "model", think_s))

    def _fall_back(self, desk: Desk, cause: str) -> Verdict:
        """The list is stale by now, so the screen takes a new look in place of this one."""
        now, pause = self._clock.now(), self._settings.trade_retry_s
        desk.model_retry_at, desk.model_failed = now + pause, True
        text = f"The screen decides for the next {pause:g} s: {cause}"
        return Verdict(desk, (), line=Line(desk.coin.mint, now, "fallback", text, "screen"))
