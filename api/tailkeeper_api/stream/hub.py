"""Fans the store's events out.

An event is encoded once. Readers that are level with the stream have no queue and no running task: one
loop writes to them all, and what arrives during a round goes out together in the next. A reader whose
socket is full leaves that loop and catches up by itself, so it slows nobody.

Writes run one at a time, so no id appears after a later one. PostgreSQL skips those of undone writes.
"""

import asyncio
import time
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Iterable, Iterator
from itertools import islice
from typing import NamedTuple, get_args

from sse_starlette import ServerSentEvent
from starlette.types import Message, Send

from tailkeeper.store import events
from tailkeeper.store.backend import Unavailable
from tailkeeper.store.database import Database
from tailkeeper_sdk.replies.service import EventType

KEPT = 100_000
"""How many events the store keeps, and so how far behind a reader can resume."""
BOOKMARK_EVERY = 5_000
"""Or a reader whose filter passes little would seem too far behind, though it has missed nothing."""
_IN_MEMORY = 5_000
_LATEST = 20
_BATCH = 500
_WRITES_A_TURN = 200
_REST = 0.25  # of a round's length, left to the keeper's other work before the next


class Frame(NamedTuple):
    id: int
    type: str
    mint: str | None
    encoded: bytes

    @classmethod
    def of(cls, event: events.Event) -> "Frame":
        encoded = ServerSentEvent(event.data, event=event.type, id=str(event.id), sep="\n").encode()
        return cls(event.id, event.type, event.mint, encoded)


class Filter(NamedTuple):
    mint: str | None
    types: frozenset[str]

    def chunk(self, frames: Iterable[Frame]) -> bytes:
        mint, types = self
        return b"".join(each.encoded for each in frames if each.type in types and mint in (None, each.mint))


Behind = asyncio.Future[int]
"""Set, to the last id that the reader was given, when it has to catch up."""


class Hub:
    def __init__(self, database: Database) -> None:
        self.last = 0
        self.latest = {type_: deque[events.Event](maxlen=_LATEST) for type_ in get_args(EventType)}
        """Of each type, oldest first."""
        self._database = database
        self._recent: list[Frame] = []
        self._level: dict[Filter, dict[Behind, Send]] = {}
        self._written = asyncio.Event()
        database.on_commit(self._written.set)

    async def open(self) -> None:
        self.last = (await self._database.read(events.kept)).stop - 1
        found = await self._database.read(events.after, self.last - _IN_MEMORY, _IN_MEMORY)
        self._note([event for event in found if event.id <= self.last])

    async def run(self) -> None:
        while True:
            self._written.clear()
            try:
                found = await self._database.read(events.after, self.last, _BATCH)
            except Unavailable:
                found = []  # the first commit after the outage wakes us
            began = time.monotonic()
            if found:
                self._note(found)
                await self._round([Frame.of(event) for event in found])
            if len(found) < _BATCH:
                await asyncio.sleep(0.005 + (time.monotonic() - began) * _REST)
                await self._written.wait()

    async def follow(self, wanted: Filter, after: int | None, send: Send) -> AsyncIterator[bytes]:
        """Yields what the reader has missed. While it is level, the hub writes to `send` instead."""
        cursor = self.last if after is None else after
        yield ServerSentEvent(id=str(cursor) if after is None else None, retry=1000, sep="\n").encode()
        if cursor > self.last and cursor in await self._database.read(events.kept):
            # It comes from another keeper's stream, which was a moment ahead of ours.
            while cursor > self.last:  # noqa: ASYNC110 (too rare and short to be worth an event)
                await asyncio.sleep(0.01)
        while True:
            if cursor == self.last:
                cursor = await self._stay_level(wanted, send)
            elif frames := await self._after(cursor):
                cursor = frames[-1].id
                if chunk := wanted.chunk(frames):
                    yield chunk
            else:
                cursor = self.last
                yield ServerSentEvent("{}", event="reload", id=str(cursor), sep="\n").encode()

    def _note(self, found: list[events.Event]) -> None:
        for event in found:
            self.latest[event.type].append(event)

    async def _after(self, cursor: int) -> list[Frame]:
        """Empty if the events right after `cursor` are gone, or it is not of this store."""
        if cursor > self.last:
            return []
        if self._recent and cursor >= self._recent[0].id - 1:
            start = bisect_right(self._recent, cursor, key=lambda frame: frame.id)
            return self._recent[start : start + _BATCH]
        found = await self._database.read(events.next_after, cursor, _BATCH)
        return [Frame.of(event) for event in found if event.id <= self.last]

    async def _stay_level(self, wanted: Filter, send: Send) -> int:
        behind: Behind = asyncio.get_running_loop().create_future()
        readers = self._level.setdefault(wanted, {})
        readers[behind] = send
        try:
            return await behind
        finally:
            del readers[behind]
            if not readers:
                del self._level[wanted]

    async def _round(self, frames: list[Frame]) -> None:
        before, self.last = self.last, frames[-1].id
        self._recent = [*self._recent, *frames][-_IN_MEMORY:]
        # Listed now: a reader that joins during the round has had these already.
        due = before // BOOKMARK_EVERY < self.last // BOOKMARK_EVERY
        bookmark = ServerSentEvent(id=str(self.last), sep="\n").encode() if due else b""
        writes = iter(list(self._writes(frames, bookmark)))
        while turn := list(islice(writes, _WRITES_A_TURN)):
            remaining = iter(turn)
            while full := await _write(remaining):
                if not full.done():
                    full.set_result(before)
            await asyncio.sleep(0)

    def _writes(self, frames: list[Frame], bookmark: bytes) -> Iterator[tuple[Behind, Send, Message]]:
        by_mint: dict[str | None, list[Frame]] = defaultdict(list)
        for frame in frames:
            by_mint[frame.mint].append(frame)
        for wanted, readers in self._level.items():
            if chunk := wanted.chunk(by_mint.get(wanted.mint, ()) if wanted.mint else frames) + bookmark:
                message = {"type": "http.response.body", "body": chunk, "more_body": True}
                yield from ((behind, send, message) for behind, send in readers.items())


async def _write(writes: Iterator[tuple[Behind, Send, Message]]) -> Behind | None:
    """Stops at the first reader that has no room, and returns it.

    uvicorn's `send` waits only when the socket is full, and then before it writes anything.
    """
    behind = None
    try:
        async with asyncio.timeout(0):
            for behind, send, message in writes:
                if not behind.done():
                    await send(message)
    except (TimeoutError, OSError):
        return behind
    return None
