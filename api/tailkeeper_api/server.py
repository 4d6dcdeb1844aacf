"""The site on a socket, inside an event loop that does other work too."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from starlette.applications import Starlette

from tailkeeper_api.settings import SiteSettings
from tailkeeper_sdk.errors import BadInput

_BACKLOG = 4096

# It is how a stalled reader is dropped, and no fault.
logging.getLogger("uvicorn.error").addFilter(lambda record: "without completing" not in str(record.msg))


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # they are the caller's


@asynccontextmanager
async def serving(app: Starlette) -> AsyncIterator[str]:
    """Serves while the block runs, and yields the address. Leaving it cuts open streams at once."""
    settings: SiteSettings = app.state.site.settings
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="warning",
        access_log=False,
        server_header=False,
        backlog=_BACKLOG,
        timeout_graceful_shutdown=1,
    )
    server = _Server(config)
    with _listen(settings) as listener:
        host, port = listener.getsockname()[:2]
        async with app.router.lifespan_context(app):
            task = asyncio.create_task(server.serve([listener]))
            try:
                yield f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
            finally:
                while not (server.started or task.done()):  # noqa: ASYNC110 (uvicorn has no event for it)
                    await asyncio.sleep(0.01)
                for each in server.servers if server.started else ():
                    each.close()
                for connection in list(server.server_state.connections):
                    connection.transport.abort()
                server.should_exit = True
                await task


def _listen(settings: SiteSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=_BACKLOG)
    except OSError as error:
        raise BadInput(f"cannot listen on {settings.host}, port {settings.port}: {error.strerror}") from None
    # Connections inherit both. The second has Linux free the socket of a reader that has stopped reading.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if hasattr(socket, "TCP_USER_TIMEOUT"):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, int(settings.stream_stall_s * 2000))
    return listener
