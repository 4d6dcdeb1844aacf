"""Templates and static files."""

import asyncio
import functools
from collections.abc import Awaitable, Callable
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.staticfiles import StaticFiles

from tailkeeper.hunt.screen import BAR_SHIFT
from tailkeeper_api.pages._charts import sparkline
from tailkeeper_api.pages._words import FILTERS
from tailkeeper_api.site import Site
from tailkeeper_sdk.replies.coins import MAX_DIRECTIVE

HTML = "text/html"
_SHARED_S = 1

Page = Callable[..., Awaitable[Response]]

_templates = Environment(
    loader=PackageLoader("tailkeeper_api"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters |= {**FILTERS, "sparkline": sparkline}
_templates.globals |= {"bar_shifts": BAR_SHIFT, "max_directive": MAX_DIRECTIVE}


def render(request: Request, template: str, *, status: int = 200, **values: Any) -> Response:
    site: Site = request.app.state.site
    page = _templates.get_template(template).render(
        values,
        now=site.keeper.clock.now(),
        source=site.source,
        demo_wallet=str(site.demo.wallet.pubkey()) if site.demo else None,
        path=request.url.path,
        origin=site.settings.origin or str(request.base_url).rstrip("/"),
        last_event=getattr(request.state, "last_event", None),
    )
    return HTMLResponse(page, status, {"cache-control": "no-store"})


def live(page: Page) -> Page:
    """For a page that follows the stream. Open copies that refresh in the same second share one rendering."""
    shared: dict[str, asyncio.Future[Response]] = {}

    @functools.wraps(page)
    async def respond(*, request: Request, **arguments: Any) -> Response:
        # Taken before the page's reads, so that the page is never older than it says.
        request.state.last_event = request.app.state.site.hub.last
        if "tailkeeper-refresh" not in request.headers:
            return await page(request=request, **arguments)
        if (url := str(request.url)) not in shared:
            shared[url] = asyncio.ensure_future(page(request=request, **arguments))
            asyncio.get_running_loop().call_later(_SHARED_S, shared.pop, url)
        made = await asyncio.shield(shared[url])
        return Response(made.body, made.status_code, made.headers)

    return respond


class Assets(StaticFiles):
    def __init__(self) -> None:
        super().__init__(packages=[("tailkeeper_api", "static")])

    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers["cache-control"] = "no-cache"  # so that no page runs an earlier release's script
        return response
