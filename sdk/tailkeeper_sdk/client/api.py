"""The routes and the stream."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import aclosing, contextmanager
from typing import Any, NamedTuple, Self, TypeVar, cast

import httpx
import msgspec
from httpx_sse import ServerSentEvent, aconnect_sse

from tailkeeper_sdk.decisions.record import Entry, Status
from tailkeeper_sdk.errors import BadData, BadInput, TailkeeperError
from tailkeeper_sdk.replies.agents import AgentView, Offer
from tailkeeper_sdk.replies.coins import Coin, DeskChange
from tailkeeper_sdk.replies.desks import Call, DeskView, Line, Standing
from tailkeeper_sdk.replies.launches import Unfinished
from tailkeeper_sdk.replies.market import Headline, Listing
from tailkeeper_sdk.replies.paging import Page
from tailkeeper_sdk.replies.record import Digest, Record
from tailkeeper_sdk.replies.service import EventType, Health, Problem, State
from tailkeeper_sdk.replies.trading import Trade, WalletView, Withdrawal
from tailkeeper_sdk.replies.workshop import Published, Submission

T = TypeVar("T")

EVENT_DATA: dict[EventType, Any] = {
    "desk": Line,
    "call": Call,
    "trade": Trade,
    "market": Headline,
    "decision": Entry,
    "step": Entry,
}
_SILENCE_S = 45  # three of the stream's pings
_REPLY_S = 150  # a launch's transaction may take two minutes to land or expire
_RECONNECT_S = 1


class Refused(TailkeeperError):
    def __init__(self, problem: Problem) -> None:
        # It is the keeper's text, and may end up in a terminal.
        super().__init__("".join(filter(str.isprintable, problem.detail)))
        self.status = problem.status


class KeeperUnreachable(TailkeeperError):
    """No answer came. A write may still have happened."""


class TooFarBehind(TailkeeperError):
    """The keeper no longer has the events that were missed. Read the routes again, then follow anew."""


class Event(NamedTuple):
    id: int
    type: EventType
    data: Line | Call | Trade | Headline | Entry


class Client:
    """`async with Client("http://127.0.0.1:8000") as keeper`. A list's `next` is the next call's `cursor`."""

    def __init__(self, url: str) -> None:
        try:
            self.url = httpx.URL(url.strip())
        except httpx.InvalidURL:
            raise BadInput("the keeper's address is not a valid URL") from None
        if self.url.scheme not in ("http", "https"):
            raise BadInput("the keeper's address must start with http:// or https://")
        self._http = httpx.AsyncClient(base_url=self.url, timeout=httpx.Timeout(_REPLY_S, connect=10))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.aclose()

    async def get(self, path: str, shape: type[T], **query: str | int | None) -> T:
        """Any route, with its reply decoded as `shape`."""
        with _translated():
            reply = await self._http.get(path, params=_given(query))
            return msgspec.json.decode(await _checked(reply), type=shape)

    async def post(self, path: str, shape: type[T], body: object = None) -> T:
        with _translated():
            headers = {"content-type": "application/json"}
            content = None if body is None else msgspec.json.encode(body)
            reply = await self._http.post(path, content=content, headers=headers)
            return msgspec.json.decode(await _checked(reply), type=shape)

    async def state(self) -> State:
        return await self.get("/state", State)

    async def health(self) -> Health:
        return await self.get("/healthz", Health)

    async def market(self) -> Page[Listing]:
        return await self.get("/market", Page[Listing])

    async def desks(self, cursor: str | None = None, *, limit: int | None = None) -> Page[Standing]:
        return await self.get("/desks", Page[Standing], cursor=cursor, limit=limit)

    async def calls(
        self, desk: str | None = None, cursor: str | None = None, *, limit: int | None = None
    ) -> Page[Call]:
        return await self.get("/calls", Page[Call], desk=desk, cursor=cursor, limit=limit)

    async def record(self) -> Record:
        return await self.get("/record", Record)

    async def digests(self, cursor: str | None = None, *, limit: int | None = None) -> Page[Digest]:
        return await self.get("/digest", Page[Digest], cursor=cursor, limit=limit)

    async def agents(self) -> Page[Offer]:
        return await self.get("/agents", Page[Offer])

    async def source(self, script: str) -> Published:
        return await self.get(f"/agents/{script}/source", Published)

    async def submission(self, id_: str) -> Submission:
        return await self.get(f"/workshop/submissions/{id_}", Submission)

    async def tokens(
        self, cursor: str | None = None, *, find: str | None = None, limit: int | None = None
    ) -> Page[Coin]:
        return await self.get("/tokens", Page[Coin], cursor=cursor, find=find, limit=limit)

    async def token(self, mint: str) -> Coin:
        return await self.get(f"/tokens/{mint}", Coin)

    async def desk(self, mint: str) -> DeskView:
        return await self.get(f"/tokens/{mint}/desk", DeskView)

    async def change_desk(self, mint: str, change: DeskChange) -> Coin:
        return await self.post(f"/tokens/{mint}/desk", Coin, change)

    async def wallet(self, mint: str) -> WalletView:
        return await self.get(f"/tokens/{mint}/wallet", WalletView)

    async def trades(self, mint: str, cursor: str | None = None, *, limit: int | None = None) -> Page[Trade]:
        return await self.get(f"/tokens/{mint}/trades", Page[Trade], cursor=cursor, limit=limit)

    async def withdraw(self, mint: str, request: Withdrawal) -> Trade:
        return await self.post(f"/tokens/{mint}/withdraw", Trade, request)

    async def agent(self, mint: str) -> AgentView:
        return await self.get(f"/tokens/{mint}/agent", AgentView)

    async def decisions(
        self, mint: str, status: Status | None = None, cursor: str | None = None, *, limit: int | None = None
    ) -> Page[Entry]:
        return await self.get(
            f"/tokens/{mint}/decisions", Page[Entry], status=status, cursor=cursor, limit=limit
        )

    async def pad(self, mint: str) -> str:
        with _translated():
            return (await _checked(await self._http.get(f"/tokens/{mint}/PAD.md"))).decode()

    async def launches(self) -> Page[Unfinished]:
        return await self.get("/launches", Page[Unfinished])

    async def events(
        self, *, mint: str | None = None, types: Iterable[EventType] = (), after: int | None = None
    ) -> AsyncGenerator[Event]:
        """Every event from now, or from `after`, once and in order.

        Once it has connected, it reconnects for as long as it takes.
        """
        filters, connected = {"mint": mint, "types": ",".join(types) or None}, False
        while True:
            try:
                async with aclosing(self._connection(_given({**filters, "after": after}))) as connection:
                    async for sent in connection:
                        connected, after = True, int(sent.id) if sent.id else after
                        if event := _event(sent):
                            yield event
            except (KeeperUnreachable, Refused) as error:
                for_good = isinstance(error, Refused) and error.status < 500 and error.status != 429
                if for_good or not connected:
                    raise
            await asyncio.sleep(_RECONNECT_S)

    async def _connection(self, query: dict[str, str | int]) -> AsyncGenerator[ServerSentEvent]:
        with _translated():
            async with aconnect_sse(self._http, "GET", "/events", params=query, timeout=_SILENCE_S) as source:
                if not source.response.is_success:
                    await _checked(source.response)
                async for sent in source.aiter_sse():
                    yield sent


async def every(read: Callable[..., Awaitable[Page[T]]], *args: Any, **options: Any) -> AsyncIterator[T]:
    """All of a list, a page at a time: `async for entry in every(keeper.decisions, mint)`."""
    cursor = None
    while True:
        page = await read(*args, **options, cursor=cursor)
        for item in page.items:
            yield item
        if (cursor := page.next) is None:
            return


def _event(sent: ServerSentEvent) -> Event | None:
    """None for a bookmark, which has an id alone, and for a type that only a newer keeper has."""
    if sent.event == "reload":
        raise TooFarBehind("the keeper no longer has the events that were missed")
    if (type_ := cast(EventType, sent.event)) not in EVENT_DATA:
        return None
    with _translated():
        return Event(int(sent.id), type_, msgspec.json.decode(sent.data, type=EVENT_DATA[type_]))


def _given(query: Mapping[str, str | int | None]) -> dict[str, str | int]:
    return {key: value for key, value in query.items() if value is not None}


async def _checked(reply: httpx.Response) -> bytes:
    content = await reply.aread()
    if reply.is_success:
        return content
    if reply.headers.get("content-type") == "application/problem+json":
        raise Refused(msgspec.json.decode(content, type=Problem))
    raise Refused(
        Problem(reply.status_code, reply.reason_phrase, f"the keeper answered HTTP {reply.status_code}")
    )


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except httpx.InvalidURL:
        raise BadInput("a mint or an id has a character that no address can hold") from None
    except httpx.HTTPError as error:
        raise KeeperUnreachable(f"the keeper did not answer ({type(error).__name__})") from None
    except msgspec.DecodeError as error:
        raise BadData(f"the keeper's reply is malformed ({error})") from None
