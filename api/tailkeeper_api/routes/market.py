"""The launches that desks are looking at."""

from tailkeeper.market.history import SPAN_S
from tailkeeper_api.routing import Router
from tailkeeper_api.site import Site
from tailkeeper_sdk.replies.market import Listing, Sighting
from tailkeeper_sdk.replies.paging import Page

router = Router()
_SPARK_STEP_S = 15


@router.get("/market")
async def market(site: Site) -> Page[Listing]:
    """The best candidates now, best first, with their scores and tags."""
    return Page([_listing(site, sighting) for sighting in site.keeper.desks.board()], None)


def _listing(site: Site, sighting: Sighting) -> Listing:
    if (launch := site.keeper.market.get(sighting.mint)) is None:
        return Listing(sighting, "", None, [])
    samples = (launch.history.at(sighting.at - back) for back in range(SPAN_S, -1, -_SPARK_STEP_S))
    return Listing(sighting, launch.name, launch.created_at, [each.market_cap for each in samples if each])
