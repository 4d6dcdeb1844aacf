"""Posts alerts to the operator's webhook. A receiver that is slow or down holds nothing up."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import NoReturn

import httpx
from msgspec import Struct, json, structs

from tailkeeper import alerts

log = logging.getLogger(__name__)
_REPEAT_S = 3600
_DEADLINE_S = 10
_LONGEST_PAUSE_S = 300
_MOST_WAITING = 100
_LONGEST_TEXT = 1500


class Message(Struct):
    kind: str
    subject: str
    time: float
    text: str


async def post(url: str, message: Message) -> str | None:
    """What went wrong, if anything. Slack and Mattermost show `text`, and Discord shows `content`."""
    # An alert may quote a coin's name, which must not mention anyone or make a link in a chat.
    text = message.text[:_LONGEST_TEXT].translate(str.maketrans("<>[]@", "()()_"))
    body = json.encode(structs.asdict(message) | {"text": text, "content": text})
    try:
        async with (
            asyncio.timeout(_DEADLINE_S),
            httpx.AsyncClient(timeout=None) as http,
            http.stream("POST", url, content=body, headers={"content-type": "application/json"}) as reply,
        ):
            return None if reply.is_success else f"it answered HTTP {reply.status_code}"
    except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
        return f"it did not answer ({type(error).__name__})"


class _Outbox(logging.Handler):
    def __init__(self, url: str, mask: Callable[[str], str], pause_s: float) -> None:
        super().__init__()
        self.waiting: asyncio.Queue[Message] = asyncio.Queue(_MOST_WAITING)
        self._url, self._mask, self._pause_s = url, mask, pause_s
        self._loop = asyncio.get_running_loop()
        self._last: dict[tuple[str, str], float] = {}

    def emit(self, record: logging.LogRecord) -> None:
        text = self._mask(record.getMessage()).encode(errors="replace").decode()
        message = Message(
            vars(record)["alert"], vars(record)["subject"], record.created, f"Tailkeeper: {text}"
        )
        self._loop.call_soon_threadsafe(self._take, message)

    def _take(self, message: Message) -> None:
        now = time.monotonic()
        self._last = {key: at for key, at in self._last.items() if now - at < _REPEAT_S}
        if (message.kind, message.subject) not in self._last and not self.waiting.full():
            self._last[message.kind, message.subject] = now
            self.waiting.put_nowait(message)

    async def deliver(self) -> NoReturn:
        while True:
            message, pause = await self.waiting.get(), self._pause_s
            while (fault := await post(self._url, message)) and time.time() - message.time < _REPEAT_S:
                log.warning("an alert could not be posted, and will be tried again: %s", fault)
                await asyncio.sleep(pause)
                pause = min(2 * pause, _LONGEST_PAUSE_S)
            self.waiting.task_done()


@asynccontextmanager
async def posting_alerts(url: str, mask: Callable[[str], str], *, pause_s: float = 2) -> AsyncIterator[None]:
    outbox = _Outbox(url, mask, pause_s)
    delivery = asyncio.create_task(outbox.deliver())
    alerts.log.addHandler(outbox)
    try:
        yield
    finally:
        alerts.log.removeHandler(outbox)
        await asyncio.sleep(0)  # for what was raised last to join the queue
        with suppress(TimeoutError):
            await asyncio.wait_for(outbox.waiting.join(), 1)
        delivery.cancel()
