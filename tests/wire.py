"""Real sockets for tests: an ASGI server, a stand-in or go-between for a node, and waiting."""

import asyncio
import inspect
import socket
from contextlib import asynccontextmanager, nullcontext

import uvicorn
from starlette.requests import Request
from starlette.responses import JSONResponse, Response


async def eventually(condition, within_s=30):
    """The first true value of `condition`, which may be async."""
    async with asyncio.timeout(within_s):
        while True:
            value = condition()
            if value := await value if inspect.isawaitable(value) else value:
                return value
            await asyncio.sleep(0.02)


@asynccontextmanager
async def serving(app):
    """Yields the URL of `app` on a free loopback port."""
    server = uvicorn.Server(
        uvicorn.Config(app, lifespan="off", log_config=None, ws="none", timeout_graceful_shutdown=1)
    )
    server.capture_signals = nullcontext
    with socket.create_server(("127.0.0.1", 0)) as listener:
        task = asyncio.create_task(server.serve([listener]))
        try:
            await eventually(lambda: server.started)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            await task


def node(answer):
    """A JSON-RPC server. `answer(method, params)` gives a `Response`, or {"result": …} or {"error": …}."""

    async def app(scope, receive, send):
        request = await Request(scope, receive).json()
        reply = await answer(request["method"], request["params"])
        if not isinstance(reply, Response):
            reply = JSONResponse({"jsonrpc": "2.0", "id": request["id"], **reply})
        await reply(scope, receive, send)

    return serving(app)
