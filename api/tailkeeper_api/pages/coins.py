"""Every coin, and a way to find one."""

from starlette.requests import Request
from starlette.responses import Response

from tailkeeper.store import desk_reads
from tailkeeper_api.pages._render import HTML, render
from tailkeeper_api.routes.tokens import MAX_FIND, WhichCoins, tokens
from tailkeeper_api.routing import Router
from tailkeeper_api.site import Site

router = Router()


@router.get("/coins", media=HTML)
async def coins(site: Site, request: Request, query: WhichCoins) -> Response:
    found = await tokens(site, query)
    desks = await site.keeper.database.read(desk_reads.standings, [coin.mint for coin in found.items])
    return render(request, "coins.html", found=found, desks=desks, find=query.find, max_find=MAX_FIND)
