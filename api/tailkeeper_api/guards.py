"""What stands before every route: limits on each client, and the headers that confine a page."""

import ipaddress
import math
import time
from collections import Counter, OrderedDict
from functools import lru_cache

from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tailkeeper_api.problems import problem, problem_response
from tailkeeper_api.settings import SiteSettings

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self';"
    " form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
]
_BURST_S = 10
_MAX_CLIENTS = 100_000
LOCAL = "local"


@lru_cache(maxsize=4096)
def _network(host: str) -> str:
    try:
        ip = ipaddress.ip_address(host)
    except ValueError:
        return host
    if isinstance(ip, ipaddress.IPv6Address):
        ip = ip.ipv4_mapped or ip
    if ip.is_loopback:
        return LOCAL
    return str(ip if ip.version == 4 else ipaddress.ip_network((int(ip), 64), strict=False))


def client_of(scope: Scope) -> str:
    """One household has a whole /64 of IPv6, so that is one client."""
    return _network(scope["client"][0]) if scope.get("client") else LOCAL


class RateLimit:
    """A leaky bucket for each client, kept as the time at which it will be empty."""

    def __init__(self, per_min: int) -> None:
        self._gap = 60 / per_min
        self._empty_at: OrderedDict[str, float] = OrderedDict()

    def wait(self, client: str, now: float) -> float:
        """0 if the request may go ahead, and is counted; else the seconds until one may."""
        empty_at = max(self._empty_at.get(client, now), now)
        if empty_at - now >= _BURST_S:
            return empty_at - now - _BURST_S + self._gap
        self._empty_at[client] = empty_at + self._gap
        self._empty_at.move_to_end(client)
        if len(self._empty_at) > _MAX_CLIENTS:
            self._empty_at.popitem(last=False)
        return 0


class Guards:
    def __init__(self, app: ASGIApp, settings: SiteSettings) -> None:
        self._app = app
        self._reads = RateLimit(settings.reads_per_min)
        self._writes = RateLimit(settings.writes_per_min)
        self._most_open = settings.open_per_client
        self._open: Counter[str] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def confined(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        if scope["type"] != "http":
            await self._app(scope, receive, send)
        elif refusal := self._refusal(client := client_of(scope), scope):
            await refusal(scope, receive, confined)
        else:
            self._open[client] += 1
            try:
                await self._app(scope, receive, confined)
            finally:
                self._open[client] -= 1
                if not self._open[client]:
                    del self._open[client]

    def _refusal(self, client: str, scope: Scope) -> Response | None:
        # The operator's own programs may open any number of streams at once.
        if client == LOCAL and scope["path"] == "/events":
            return None
        # Each open request has a read queued ahead of the keeper's own, or a download's chunk in memory.
        if client != LOCAL and self._open[client] >= self._most_open:
            return _too_many(f"{self._most_open} requests of yours are already open", _BURST_S)
        limit = self._reads if scope["method"] in ("GET", "HEAD", "OPTIONS") else self._writes
        wait = math.ceil(limit.wait(client, time.monotonic()))
        return _too_many(f"too many requests: wait {wait} s", wait) if wait else None


def _too_many(detail: str, wait_s: int) -> Response:
    return problem_response(problem(429, detail), {"retry-after": str(wait_s)})
