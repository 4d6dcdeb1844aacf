"""The launch form, with the agents that can be picked."""

from starlette.requests import Request
from starlette.responses import Response

from tailkeeper.launching.planning import COIN_COST, COMPANION_COST
from tailkeeper_api.pages._render import HTML, render
from tailkeeper_api.routing import Router
from tailkeeper_api.site import Site
from tailkeeper_sdk.replies.agents import Offer
from tailkeeper_sdk.replies.launches import MAX_DESCRIPTION, MAX_IMAGE_BYTES
from tailkeeper_sdk.rpc import RpcError

router = Router()


@router.get("/launch", media=HTML)
async def launch(site: Site, request: Request) -> Response:
    offers: list[Offer] | None
    try:
        offers = await site.launching.catalog.offers()
    except RpcError:
        offers = None
    return render(
        request,
        "launch.html",
        offers=offers,
        pins=site.launching.pins,
        max_description=MAX_DESCRIPTION,
        max_image=MAX_IMAGE_BYTES,
        coin_cost=COIN_COST,
        companion_cost=COMPANION_COST,
    )
