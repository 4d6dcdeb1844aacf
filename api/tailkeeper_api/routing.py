"""Routes as typed functions. The same annotations read the request and write the OpenAPI document.

A handler asks for what it needs by the names of its parameters:

- `site`, `request`, and any parameter of the path
- `coin`: the adopted coin that the path's `{mint}` names, else 404
- `wallet`: who is signed in, else 401
- `own_coin`: both, else 403 for any wallet but the coin's dev
- `query` and `body`: decoded as their annotations say, else 400

It returns a Struct, or a `Response` with `media=` saying what is in it.
"""

import asyncio
import inspect
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, TypeVar, get_type_hints

import msgspec
from msgspec import Meta, Struct
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from tailkeeper.store import coins, sessions
from tailkeeper_api.signin import COOKIE, same_site_origin
from tailkeeper_api.site import Site
from tailkeeper_sdk.replies.coins import Coin

Handler = Callable[..., Awaitable[Any]]
H = TypeVar("H", bound=Handler)
Position = Annotated[int, Meta(ge=0, le=2**53)]

JSON = "application/json"
MAX_BODY = 16 * 1024
_BODY_S = 60


class Paging(Struct):
    cursor: Position | None = None
    limit: Annotated[int, Meta(ge=1, le=200)] = 50


def json_response(reply: object) -> Response:
    """Never cached, since some depend on who is signed in."""
    return Response(msgspec.json.encode(reply), 200, {"cache-control": "no-store"}, JSON)


async def signed_in(request: Request, site: Site) -> str | None:
    token = request.cookies.get(COOKIE)
    return await site.keeper.database.read(sessions.wallet, token, time.time()) if token else None


@dataclass(frozen=True)
class Endpoint:
    method: str
    path: str
    handler: Handler
    media: str = JSON
    reply: Any = None
    """The shape of a `Response` that the handler makes itself."""
    errors: tuple[int, ...] = ()
    """Statuses beyond those that its parameters imply."""
    max_body: int = MAX_BODY

    @cached_property
    def hints(self) -> dict[str, Any]:
        return get_type_hints(self.handler, include_extras=True)

    @cached_property
    def needs(self) -> list[str]:
        """The body is last, so that none is read for a request that will be refused."""
        return sorted(inspect.signature(self.handler).parameters, key=lambda name: name == "body")

    async def respond(self, request: Request) -> Response:
        site: Site = request.app.state.site
        if self.method != "GET":
            same_site_origin(request, site.settings)
            if float(request.headers.get("content-length", 0)) > self.max_body:
                raise self._too_large()
        reply = await self.handler(**{name: await self._argument(name, request, site) for name in self.needs})
        return reply if isinstance(reply, Response) else json_response(reply)

    async def _argument(self, name: str, request: Request, site: Site) -> object:
        if name in ("query", "body"):
            return await self._decoded(name, request)
        if name in _PROVIDERS:
            return await _PROVIDERS[name](request, site)
        return {"site": site, "request": request, **request.path_params}[name]

    async def _decoded(self, name: str, request: Request) -> object:
        try:
            if name == "query":
                return msgspec.convert(dict(request.query_params), self.hints[name], strict=False)
            return msgspec.json.decode(await self._body(request), type=self.hints[name])
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise HTTPException(400, f"the {name} is not valid: {str(error)[:300]}") from None

    async def _body(self, request: Request) -> bytearray:
        if request.headers.get("content-type", "").partition(";")[0].strip().lower() != JSON:
            raise HTTPException(415, f"send the body as {JSON}")
        body = bytearray()
        try:
            async with asyncio.timeout(_BODY_S):
                async for chunk in request.stream():
                    body += chunk
                    if len(body) > self.max_body:
                        raise self._too_large()
        except TimeoutError:
            raise HTTPException(408, f"the body took over {_BODY_S} s", {"connection": "close"}) from None
        return body

    def _too_large(self) -> HTTPException:
        return HTTPException(
            413, f"this route takes at most {self.max_body:,} bytes", {"connection": "close"}
        )


@dataclass(frozen=True)
class Router:
    endpoints: list[Endpoint] = field(default_factory=list)

    def get(self, path: str, **options: Any) -> Callable[[H], H]:
        return self._add("GET", path, options)

    def post(self, path: str, **options: Any) -> Callable[[H], H]:
        return self._add("POST", path, options)

    def _add(self, method: str, path: str, options: dict[str, Any]) -> Callable[[H], H]:
        def add(handler: H) -> H:
            self.endpoints.append(Endpoint(method, path, handler, **options))
            return handler

        return add


def routes_of(endpoints: list[Endpoint], middleware: Sequence[Middleware] = ()) -> list[Route]:
    """One for each path, so that a 405 lists all of its methods."""

    def route(path: str) -> Route:
        methods = {each.method: each for each in endpoints if each.path == path}

        async def respond(request: Request) -> Response:
            return await methods[request.method.replace("HEAD", "GET")].respond(request)

        return Route(path, respond, methods=list(methods), middleware=middleware)

    return [route(path) for path in dict.fromkeys(each.path for each in endpoints)]


async def _coin(request: Request, site: Site) -> Coin:
    if coin := await site.keeper.database.read(coins.get, request.path_params["mint"]):
        return coin
    raise HTTPException(404, "this keeper has no coin with that mint")


async def _wallet(request: Request, site: Site) -> str:
    if wallet := await signed_in(request, site):
        return wallet
    raise HTTPException(401, "sign in with your wallet first")


async def _own_coin(request: Request, site: Site) -> Coin:
    wallet, coin = await _wallet(request, site), await _coin(request, site)
    if wallet != coin.dev:
        raise HTTPException(403, f"only this coin's dev, {coin.dev}, may do that")
    return coin


_PROVIDERS: dict[str, Callable[[Request, Site], Awaitable[object]]] = {
    "coin": _coin,
    "wallet": _wallet,
    "own_coin": _own_coin,
}
