"""Among several keepers: one that does not lead passes on each request that needs the leader's memory."""

import asyncio
import re

import httpx
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from tailkeeper.cluster.member import Member
from tailkeeper.keeper import Keeper, NotLeading
from tailkeeper.store.leases import Peer
from tailkeeper_api.problems import problem, problem_response

# These read the store alone, or are about this process. A new route is relayed until it is named here.
_ANYWHERE = re.compile(
    r"/(events|healthz|metrics|openapi\.json|static/.*|desks|calls|digest"
    r"|tokens(/[^/]+(/(trades|trades\.csv|agent|decisions|decisions\.jsonl))?)?)"
)
_MEANT_FOR = "tailkeeper-leader"
_ONE_HOP = ("connection", "keep-alive", "upgrade", "expect", "te", "x-forwarded-for", "x-forwarded-proto")
# The first three are our own server's to write, and the rest our guards'.
_OURS = (
    *("date", "connection", "transfer-encoding"),
    *("content-security-policy", "x-content-type-options", "referrer-policy"),
)
_TIMEOUTS = {"connect": 5, "write": 60, "read": 180, "pool": 5}
_LOOK_S = 0.25
_NO_ANSWER = "the keeper that leads did not answer, and may or may not have acted: look before you ask again"


def transport() -> httpx.AsyncHTTPTransport:
    """Not a client, which would keep one visitor's cookie for the next."""
    return httpx.AsyncHTTPTransport(limits=httpx.Limits(max_connections=None, keepalive_expiry=2))


class Relay:
    def __init__(self, app: ASGIApp, keeper: Keeper, member: Member, wire: httpx.AsyncHTTPTransport) -> None:
        self._app = app
        self._keeper = keeper
        self._member = member
        self._wire = wire

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = await self._choose(scope, receive) if scope["type"] == "http" else self._app
        await app(scope, receive, send)

    async def _choose(self, scope: Scope, receive: Receive) -> ASGIApp:
        member, meant_for = self._member, Headers(scope=scope).get(_MEANT_FOR)
        if meant_for not in (None, member.id):
            return _unavailable("the keeper that leads is not at its address: check its TAILKEEPER_PEER_URL")
        if self._keeper.leads or (scope["method"] in ("GET", "HEAD") and _ANYWHERE.fullmatch(scope["path"])):
            return self._app
        leader = member.leader
        if meant_for or leader is None or leader.id == member.id or not leader.address:
            return _unavailable(str(NotLeading()))
        asking = asyncio.create_task(self._ask(leader, Request(scope, receive)))
        try:
            # A leader that is frozen keeps its socket open.
            while member.leader == leader and not asking.done():
                await asyncio.wait([asking], timeout=_LOOK_S)
            return asking.result() if asking.done() else _unavailable(_NO_ANSWER)
        finally:
            asking.cancel()

    async def _ask(self, leader: Peer, request: Request) -> Response:
        scope = request.scope
        headers = [(name, value) for name, value in request.headers.raw if name.decode() not in _ONE_HOP]
        told = {_MEANT_FOR: leader.id, "x-forwarded-proto": scope["scheme"]}
        told |= {"x-forwarded-for": request.client.host} if request.client else {}
        headers += [(name.encode(), value.encode()) for name, value in told.items()]
        target = scope["raw_path"] + (b"?" + scope["query_string"] if scope["query_string"] else b"")
        has_body = "content-length" in request.headers or "transfer-encoding" in request.headers
        passed_on = httpx.Request(
            request.method,
            leader.address,
            headers=headers,
            content=request.stream() if has_body else None,
            extensions={"target": target, "timeout": _TIMEOUTS},
        )
        try:
            reply = await self._wire.handle_async_request(passed_on)
            try:
                response = Response(b"".join([chunk async for chunk in reply.aiter_raw()]), reply.status_code)
            finally:
                await reply.aclose()
        except (httpx.ConnectError, httpx.ConnectTimeout):
            return _unavailable("the keeper that leads cannot be reached: try again in a few seconds")
        except (httpx.TransportError, ClientDisconnect):
            return _unavailable(_NO_ANSWER)
        response.raw_headers = [
            (name.lower(), value) for name, value in reply.headers.raw if name.lower().decode() not in _OURS
        ]
        return response


def _unavailable(detail: str) -> Response:
    return problem_response(problem(503, detail), {"retry-after": "2"})
