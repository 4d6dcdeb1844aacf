"""One coin: its price, its desk and its agent."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from starlette.requests import Request
from starlette.responses import Response

from tailkeeper.store import prices
from tailkeeper_api.pages._charts import Mark, PriceChart, price_chart
from tailkeeper_api.pages._render import HTML, live, render
from tailkeeper_api.routes.agents import agent_view
from tailkeeper_api.routes.desks import desk_view
from tailkeeper_api.routing import Position, Router
from tailkeeper_api.site import Site
from tailkeeper_sdk.decisions.record import Decision, Entry, Status
from tailkeeper_sdk.replies.coins import Coin
from tailkeeper_sdk.replies.desks import Call

router = Router()
_DECISIONS_SHOWN = 8
_MILLIONS_IN_SUPPLY = 1000


class Shown(Struct):
    """Which decisions."""

    cursor: Position | None = None
    status: Status | None = None


@router.get("/coin/{mint}", media=HTML)
@live
async def coin_page(site: Site, request: Request, coin: Coin, query: Shown) -> Response:
    desk, agent = await desk_view(site, coin), await agent_view(site, coin)
    log = await site.keeper.archive.newest(
        coin.mint, status=query.status, cursor=query.cursor, limit=_DECISIONS_SHOWN
    )
    entries = {entry.record.index: entry for entry in (*log.items, *(agent.journal if agent else ()))}
    return render(
        request,
        "coin.html",
        coin=coin,
        desk=desk,
        agent=agent,
        wallet=await site.keeper.trading.panel(coin.mint),
        log=log,
        shown=query,
        chart=await _chart(site, coin, desk.calls if desk else [], list(entries.values())),
        rpc_url=site.demo.rpc_url if site.demo else "YOUR_RPC_URL",
    )


async def _chart(
    site: Site, coin: Coin, calls: Sequence[Call], entries: Sequence[Entry]
) -> PriceChart | None:
    (candles, price), now = await site.keeper.companions.prices(coin.mint), site.keeper.clock.now()
    points = await site.keeper.database.read(prices.history, coin.mint)
    points += [(candle.start, candle.open) for candle in candles]
    if price:
        points.append((now, price))
    caps = [(at, price * _MILLIONS_IN_SUPPLY) for at, price in points]
    return price_chart(caps, _marks(calls, entries), now)


def _marks(calls: Sequence[Call], entries: Sequence[Entry]) -> Iterator[Mark]:
    for call in calls:
        yield Mark(call.launch.at, "call", f"Called ${call.launch.ticker}")
    for entry in entries:
        if isinstance(record := entry.record, Decision):
            kind, what = ("action", entry.journal or "an action") if record.action else ("hold", "hold")
            yield Mark(record.time, kind, f"Decision {record.index}: {what}")
