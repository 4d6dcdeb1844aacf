"""The shared record, with plots."""

from starlette.requests import Request
from starlette.responses import Response

from tailkeeper.desks.learning import REFRESH_S
from tailkeeper_api.pages._render import HTML, live, render
from tailkeeper_api.routes import desks
from tailkeeper_api.routing import Paging, Router
from tailkeeper_api.site import Site

router = Router()


@router.get("/insights", media=HTML)
@live
async def insights(site: Site, request: Request) -> Response:
    digests = await desks.digests(site, Paging(limit=7))
    record = await desks.record(site)
    return render(
        request, "insights.html", record=record, digests=digests.items, next_at=record.at + REFRESH_S
    )
