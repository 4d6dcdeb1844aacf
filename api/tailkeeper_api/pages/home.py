"""The wire, the market board, the leaderboard and the latest calls."""

from typing import NamedTuple

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from tailkeeper.store import coins
from tailkeeper.store.events import Event
from tailkeeper_api.pages._render import HTML, live, render
from tailkeeper_api.routes import desks, market, service, tokens
from tailkeeper_api.routing import Paging, Router
from tailkeeper_api.site import Site
from tailkeeper_sdk.decisions.record import Entry
from tailkeeper_sdk.replies.desks import Line
from tailkeeper_sdk.replies.market import Headline
from tailkeeper_sdk.replies.service import EventType

router = Router()
_ROWS = 8
# Each kind has its own share of the wire, so that a busy market does not push out the rest.
_WIRE: dict[EventType, int] = {"desk": 14, "step": 8, "market": 6}


class Item(NamedTuple):
    id: int
    at: float
    kind: str
    mint: str | None
    ticker: str
    text: str


@router.get("/", media=HTML)
@live
async def home(site: Site, request: Request) -> Response:
    return render(
        request,
        "home.html",
        state=await service.state(site),
        board=(await market.market(site)).items[:_ROWS],
        leaders=(await desks.desks(site, Paging(limit=_ROWS))).items,
        calls=(await desks.calls(site, desks.WhoseCalls(limit=_ROWS))).items,
        coins=(await tokens.tokens(site, tokens.WhichCoins(limit=_ROWS))).items,
        wire=await _wire(site),
    )


async def _wire(site: Site) -> list[Item]:
    found = [event for kind, most in _WIRE.items() for event in list(site.hub.latest[kind])[-most:]]
    tickers = await site.keeper.database.read(coins.tickers, {event.mint for event in found if event.mint})
    return [_item(event, tickers.get(event.mint or "", "")) for event in sorted(found, reverse=True)]


def _item(event: Event, ticker: str) -> Item:
    kind: str
    if event.type == "market":
        headline = msgspec.json.decode(event.data, type=Headline)
        verb = "launched" if headline.news == "launch" else "graduated"
        kind, ticker, text = headline.news, headline.ticker, f"{headline.name} {verb}"
    elif event.type == "desk":
        line = msgspec.json.decode(event.data, type=Line)
        kind, text = line.kind, line.text
    else:
        kind, text = "step", msgspec.json.decode(event.data, type=Entry).journal or "The agent acted."
    return Item(event.id, event.at, kind, event.mint, ticker, text)
