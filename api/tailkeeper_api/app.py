"""The site: every route and page, behind its guards."""

import importlib
import pkgutil
from contextlib import AsyncExitStack
from functools import cache
from types import ModuleType

import msgspec
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount

from tailkeeper.keeper import Keeper
from tailkeeper.launching.pinning import PinningSettings
from tailkeeper.launching.service import Launching
from tailkeeper_api import openapi, pages, problems, relay, routes
from tailkeeper_api.chores import chores
from tailkeeper_api.guards import Guards
from tailkeeper_api.pages._render import Assets, render
from tailkeeper_api.routing import Endpoint, routes_of
from tailkeeper_api.settings import SiteSettings
from tailkeeper_api.signin import Challenges
from tailkeeper_api.site import Demo, Site
from tailkeeper_api.stream.hub import Hub
from tailkeeper_api.stream.response import Streams
from tailkeeper_sdk.replies.service import Source

# An open page is fetched again every few seconds, often by a phone.
_PACKED = [Middleware(GZipMiddleware, compresslevel=1)]


def create_app(
    keeper: Keeper,
    settings: SiteSettings,
    *,
    source: Source,
    demo: Demo | None = None,
    pinning: PinningSettings | None = None,
) -> Starlette:
    """`source` is where the market comes from. `pinning` is read from the environment unless it is given."""
    hub = Hub(keeper.database)
    launching = Launching(keeper, pinning or PinningSettings.load(), bare=demo is not None)
    api = _endpoints(routes)
    app = Starlette(
        routes=[*routes_of(api), *routes_of(_endpoints(pages), _PACKED), Mount("/static", Assets())],
        middleware=[
            Middleware(CORSMiddleware, allow_origins=["*"], allow_headers=["last-event-id"]),
            Middleware(Guards, settings=settings),
        ],
        exception_handlers=dict.fromkeys((*problems.EXPECTED, Exception), _on_error),
        lifespan=chores,
    )
    app.state.closing = AsyncExitStack()
    if keeper.member:
        app.state.closing.push_async_exit(wire := relay.transport())
        app.user_middleware.append(Middleware(relay.Relay, keeper, keeper.member, wire))
    app.router.redirect_slashes = False
    app.router.default = _nowhere
    app.state.site = Site(
        keeper, settings, source, demo, hub, Streams(hub, settings), launching, Challenges()
    )
    app.state.openapi = cache(lambda: msgspec.json.encode(openapi.document(api)))
    return app


def _endpoints(package: ModuleType) -> list[Endpoint]:
    names = [each.name for each in pkgutil.iter_modules(package.__path__) if not each.name.startswith("_")]
    modules = [importlib.import_module(f"{package.__name__}.{name}") for name in names]
    return [endpoint for module in modules for endpoint in module.router.endpoints]


async def _nowhere(*_: object) -> None:
    raise HTTPException(404, "this keeper has no page or route at that address")


async def _on_error(request: Request, error: Exception) -> Response:
    problem = problems.problem_of(error)
    if request.headers.get("sec-fetch-dest") == "document":
        return render(request, "problem.html", status=problem.status, problem=problem)
    return problems.problem_response(problem, getattr(error, "headers", None))
