"""The desks, their calls and their shared record."""

from msgspec.structs import replace
from sqlalchemy import Connection
from starlette.exceptions import HTTPException
from starlette.responses import Response

from tailkeeper.store import coins, desk_reads
from tailkeeper_api.routing import Paging, Router
from tailkeeper_api.site import Site
from tailkeeper_sdk.replies.coins import Address, Coin, DeskChange
from tailkeeper_sdk.replies.desks import Call, DeskView, Standing
from tailkeeper_sdk.replies.paging import Page
from tailkeeper_sdk.replies.record import Digest, Record

router = Router()
_CALLS_SHOWN = 20
_LINES_SHOWN = 40
_NO_DESK = "this coin has no desk, because the operator has turned desks off"


class WhoseCalls(Paging):
    desk: Address | None = None


@router.get("/desks")
async def desks(site: Site, query: Paging) -> Page[Standing]:
    """The leaderboard, by the low end of each hit rate's interval."""
    return await site.keeper.database.read(desk_reads.leaderboard, cursor=query.cursor, limit=query.limit)


@router.get("/calls")
async def calls(site: Site, query: WhoseCalls) -> Page[Call]:
    """Calls, newest first: every desk's, or those of the coin whose mint is `desk`."""
    read = site.keeper.database.read
    return await read(desk_reads.latest_calls, query.desk, cursor=query.cursor, limit=query.limit)


@router.get("/record")
async def record(site: Site) -> Record:
    """The insights, the calibration in force, and the lines that open every desk's prompt."""
    return site.keeper.desks.record


@router.get("/digest")
async def digests(site: Site, query: Paging) -> Page[Digest]:
    """One digest for each UTC day, newest first."""
    return await site.keeper.database.read(desk_reads.latest_digests, cursor=query.cursor, limit=query.limit)


@router.get("/tokens/{mint}/desk")
async def desk(site: Site, coin: Coin) -> DeskView:
    """A desk's record, radar, latest calls and log."""
    if view := await desk_view(site, coin):
        return view
    raise HTTPException(404, _NO_DESK)


@router.post("/tokens/{mint}/desk", errors=(409,))
async def change_desk(site: Site, own_coin: Coin, body: DeskChange) -> Coin:
    """Changes the trading brief, and arms or disarms the desk. Only the coin's dev may."""
    if body.mode:
        await site.keeper.trading.set_mode(own_coin.mint, body.mode)
    directive = own_coin.directive if body.directive is None else body.directive.strip()
    coin = replace(own_coin, archetype=body.archetype or own_coin.archetype, directive=directive)
    if coin != own_coin:
        await site.keeper.database.write(coins.set_brief, coin.mint, coin.archetype, coin.directive)
        await site.keeper.desks.sync()
    return coin


@router.get("/tokens/{mint}/PAD.md", media="text/markdown")
async def pad(site: Site, coin: Coin) -> Response:
    """A desk's brief and record, for people and for other agents."""
    if text := await site.keeper.desks.pad(coin.mint):
        return Response(text, media_type="text/markdown")
    raise HTTPException(404, _NO_DESK)


async def desk_view(site: Site, coin: Coin) -> DeskView | None:
    def read(connection: Connection) -> DeskView | None:
        if (standing := desk_reads.standing(connection, coin.mint)) is None:
            return None
        latest = desk_reads.latest_calls(connection, coin.mint, limit=_CALLS_SHOWN)
        return DeskView(
            standing, radar, latest.items, desk_reads.log(connection, coin.mint, limit=_LINES_SHOWN).items
        )

    radar = site.keeper.desks.radar(coin.mint)
    return await site.keeper.database.read(read)
