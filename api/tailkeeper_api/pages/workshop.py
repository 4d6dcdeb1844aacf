"""Approved agents with their readings and sources, and the page on which a builder follows a submission."""

from starlette.requests import Request
from starlette.responses import Response

from tailkeeper.store import submissions
from tailkeeper_api.pages._render import HTML, live, render
from tailkeeper_api.routes.workshop import published
from tailkeeper_api.routing import Router
from tailkeeper_api.site import Site
from tailkeeper_sdk.replies.agents import Offer
from tailkeeper_sdk.rpc import RpcError

router = Router()


@router.get("/workshop", media=HTML)
@live
async def workshop(site: Site, request: Request) -> Response:
    read = site.keeper.database.read
    approved, waiting = await read(submissions.approved), await read(submissions.count_open)
    return render(request, "workshop.html", approved=approved, waiting=waiting, offers=await _offers(site))


@router.get("/workshop/agents/{script}", media=HTML)
async def approved_agent(site: Site, request: Request, script: str) -> Response:
    submission, files = await published(site, script)
    return render(
        request, "workshop/script.html", submission=submission, files=files, offers=await _offers(site)
    )


@router.get("/workshop/follow/{ticket}", media=HTML)
@live
async def follow(site: Site, request: Request, ticket: str) -> Response:
    submission = await site.keeper.workshop.get(ticket)
    return render(
        request, "workshop/script.html", submission=submission, files=None, offers=await _offers(site)
    )


async def _offers(site: Site) -> dict[str, Offer] | None:
    """Of the scripts that are not revoked. None if the chain cannot say."""
    try:
        return {offer.script: offer for offer in await site.launching.catalog.offers()}
    except RpcError:
        return None
