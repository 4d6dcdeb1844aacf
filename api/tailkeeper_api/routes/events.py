"""The stream."""

from typing import Annotated, get_args

import msgspec
from msgspec import Struct
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from tailkeeper_api.routing import Position, Router
from tailkeeper_api.site import Site
from tailkeeper_api.stream.hub import Filter
from tailkeeper_api.stream.response import Subscription
from tailkeeper_sdk.replies.coins import Address, exactly
from tailkeeper_sdk.replies.service import EventType

router = Router()
_TYPES = get_args(EventType)
_TYPE = f"({'|'.join(_TYPES)})"


class Wanted(Struct):
    mint: Address | None = None
    types: Annotated[str, exactly(f"{_TYPE}(,{_TYPE})*")] = ",".join(_TYPES)
    after: Position | None = None


@router.get("/events", media="text/event-stream")
async def events(site: Site, request: Request, query: Wanted) -> Response:
    """Server-sent events. They resume after the `Last-Event-ID` header, or else after `after`."""
    after = query.after
    if header := request.headers.get("last-event-id"):
        try:
            after = msgspec.convert(header, Position, strict=False)
        except msgspec.ValidationError:
            raise HTTPException(400, "Last-Event-ID is not the id of an event") from None
    return Subscription(site.streams, Filter(query.mint, frozenset(query.types.split(","))), after)
