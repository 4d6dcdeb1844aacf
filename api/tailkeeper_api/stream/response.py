"""One subscriber's response, and the count of those that are open."""

import math
import resource
from functools import partial

from sse_starlette import EventSourceResponse
from sse_starlette.sse import SendTimeoutError
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from tailkeeper_api.settings import SiteSettings
from tailkeeper_api.stream.hub import Filter, Hub

_SPARE_FILES = 512


def _make_room(streams: int) -> int:
    """Raises the limit on open files, and returns how many streams fit beside the keeper's own."""
    soft, hard = (
        math.inf if n == resource.RLIM_INFINITY else n for n in resource.getrlimit(resource.RLIMIT_NOFILE)
    )
    if (allowed := int(min(streams + _SPARE_FILES, hard))) > soft:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    return min(streams, max(allowed - _SPARE_FILES, allowed // 2))


class Streams:
    def __init__(self, hub: Hub, settings: SiteSettings) -> None:
        self.open = 0
        self.dropped = 0
        self._hub = hub
        self._most = _make_room(settings.max_streams)
        self._stall_s = settings.stream_stall_s

    async def serve(
        self, wanted: Filter, after: int | None, scope: Scope, receive: Receive, send: Send
    ) -> None:
        if self.open >= self._most:
            raise HTTPException(429, "too many streams are open", {"retry-after": "10"})
        chunks = self._hub.follow(wanted, after, send)
        self.open += 1
        try:
            await EventSourceResponse(chunks, sep="\n", send_timeout=self._stall_s)(scope, receive, send)
        except SendTimeoutError:
            self.dropped += 1
        finally:
            self.open -= 1


class Subscription(Response):
    """The hub needs the connection's own `send`, which only a response is given."""

    def __init__(self, streams: Streams, wanted: Filter, after: int | None) -> None:
        self._serve = partial(streams.serve, wanted, after)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._serve(scope, receive, send)
