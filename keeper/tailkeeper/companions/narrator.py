"""For an agent with `nlg`, the model's own sentence. It replaces the step's later, or never."""

import asyncio
from contextlib import suppress

from msgspec.structs import replace
from sqlalchemy import Connection

from tailkeeper.companions.deliberation import name_of
from tailkeeper.loops import report
from tailkeeper.models.chat import Chat
from tailkeeper.models.interface import ModelFailed, Tab
from tailkeeper.models.text import one_line, spoken
from tailkeeper.store import companions, decisions
from tailkeeper.store.database import Database
from tailkeeper_sdk.clock import Clock
from tailkeeper_sdk.decisions.record import Decision, Entry

_INSTRUCTION = (
    "You keep the public journal of an agent that spends a coin's creator fees. Write one sentence about "
    "what it just did. Use only the facts given, and give no advice, promise or link. The style: {nlg}"
)
_DEADLINE_S = 60
_LONGEST = 300
_BACKLOG = 256


class Narrator:
    def __init__(self, chat: Chat, database: Database, clock: Clock) -> None:
        self._chat = chat
        self._database = database
        self._clock = clock
        self._waiting: asyncio.Queue[tuple[Entry, str]] = asyncio.Queue(_BACKLOG)

    def retell(self, entry: Entry, nlg: str) -> None:
        """Returns at once."""
        with suppress(asyncio.QueueFull):
            self._waiting.put_nowait((entry, nlg))

    async def run(self) -> None:
        while True:
            await self._write(*await self._waiting.get())

    async def _write(self, entry: Entry, nlg: str) -> None:
        record = entry.record
        assert isinstance(record, Decision)
        seen = " ".join(fact.words for fact in record.state.values() if fact)
        question, tab, sentence = f"It saw: {seen}\nIt did: {entry.journal}", Tab(record.mint), ""
        try:
            reply = await self._chat.ask(
                _INSTRUCTION.format(nlg=nlg), question, deadline_s=_DEADLINE_S, tab=tab
            )
            sentence = one_line(spoken(reply), _LONGEST)
        except ModelFailed as error:
            report(f"{record.mint}: the step's own journal sentence stands", error)
        retold, now = (
            replace(entry, journal=sentence, narrator=name_of(self._chat.model, tab)),
            self._clock.now(),
        )

        def write(connection: Connection) -> None:
            companions.add_cost(connection, record.mint, tab.cost or 0)
            if sentence:
                decisions.update_journal(connection, retold, now)

        await self._database.write(write)
