"""The routes and the stream."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Self, TypeVar

import httpx
import msgspec
from httpx_sse import aconnect_sse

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

T = TypeVar("T")

_EVENT_DATA: dict[str, Any] = {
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
    type: str
    data: Line | Call | Trade | Headline | Entry | dict[str, Any]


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

    async def get(self, path: str, shape: type[T], **query: str | None) -> T:
        """Any route, with its reply decoded as `shape`."""
        with _translated():
            reply = await self._http.get(path, params={key: value for key, value in query.items() if value})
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

    async def desks(self, cursor: str | None = None) -> Page[Standing]:
        return await self.get("/desks", Page[Standing], cursor=cursor)

    async def calls(self, desk: str | None = None, cursor: str | None = None) -> Page[Call]:
        return await self.get("/calls", Page[Call], desk=desk, cursor=cursor)

    async def record(self) -> Record:
        return await self.get("/record", Record)

    async def digests(self, cursor: str | None = None) -> Page[Digest]:
        return await self.get("/digest", Page[Digest], cursor=cursor)

    async def agents(self) -> Page[Offer]:
        return await self.get("/agents", Page[Offer])

    async def tokens(self, cursor: str | None = None) -> Page[Coin]:
        return await self.get("/tokens", Page[Coin], cursor=cursor)

    async def token(self, mint: str) -> Coin:
        return await self.get(f"/tokens/{mint}", Coin)

    async def desk(self, mint: str) -> DeskView:
        return await self.get(f"/tokens/{mint}/desk", DeskView)

    async def change_desk(self, mint: str, change: DeskChange) -> Coin:
        return await self.post(f"/tokens/{mint}/desk", Coin, change)

    async def wallet(self, mint: str) -> WalletView:
        return await self.get(f"/tokens/{mint}/wallet", WalletView)

    async def trades(self, mint: str, cursor: str | None = None) -> Page[Trade]:
        return await self.get(f"/tokens/{mint}/trades", Page[Trade], cursor=cursor)

    async def withdraw(self, mint: str, request: Withdrawal) -> Trade:
        return await self.post(f"/tokens/{mint}/withdraw", Trade, request)

    async def agent(self, mint: str) -> AgentView:
        return await self.get(f"/tokens/{mint}/agent", AgentView)

    async def decisions(
        self, mint: str, status: Status | None = None, cursor: str | None = None
    ) -> Page[Entry]:
        return await self.get(f"/tokens/{mint}/decisions", Page[Entry], status=status, cursor=cursor)

    async def pad(self, mint: str) -> str:
        with _translated():
            return (await _checked(await self._http.get(f"/tokens/{mint}/PAD.md"))).decode()

    async def launches(self) -> Page[Unfinished]:
        return await self.get("/launches", Page[Unfinished])

    async def events(
        self, *, mint: str | None = None, types: Iterable[EventType] = (), after: int | None = None
    ) -> AsyncGenerator[Event]:
        """Every event from now, or from `after`, once and in order. It reconnects for as long as it takes."""
        filters = {key: value for key, value in (("mint", mint), ("types", ",".join(types))) if value}
        while True:
            try:
                async for event in self._connection(
                    filters if after is None else filters | {"after": str(after)}
                ):
                    after = event.id
                    if event.type != "message":  # which only says where the stream begins
                        yield event
            except KeeperUnreachable:
                pass
            except Refused as refusal:
                if refusal.status < 500 and refusal.status != 429:
                    raise
            await asyncio.sleep(_RECONNECT_S)

    async def _connection(self, query: dict[str, str]) -> AsyncIterator[Event]:
        with _translated():
            async with aconnect_sse(self._http, "GET", "/events", params=query, timeout=_SILENCE_S) as source:
                if not source.response.is_success:
                    await _checked(source.response)
                async for sent in source.aiter_sse():
                    if sent.event == "reload":
                        raise TooFarBehind("the keeper no longer has the events that were missed")
                    if sent.id:
                        data = msgspec.json.decode(sent.data or "{}", type=_EVENT_DATA.get(sent.event, dict))
                        yield Event(int(sent.id), sent.event, data)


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
    except httpx.HTTPError as error:
        raise KeeperUnreachable(f"the keeper did not answer ({type(error).__name__})") from None
    except msgspec.DecodeError as error:
        raise BadData(f"the keeper's reply is malformed ({error})") from None
