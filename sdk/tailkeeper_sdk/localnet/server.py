"""One loopback port: JSON-RPC by POST, subscriptions by websocket, and the launch feed at /feed."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route, WebSocketRoute

from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.localnet.chain import Chain
from tailkeeper_sdk.localnet.feed import Feed
from tailkeeper_sdk.localnet.rpc import accounts, cluster, history, submit
from tailkeeper_sdk.localnet.rpc.protocol import MAX_REQUEST_BYTES, Methods
from tailkeeper_sdk.localnet.rpc.pubsub import PubSub

HOST = "127.0.0.1"
_METHODS = Methods[Chain]((*accounts.METHODS, *cluster.METHODS, *history.METHODS, *submit.METHODS))


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port), backlog=2048)
    except OSError as error:
        raise BadInput(f"cannot listen on port {port}: {error.strerror}") from None


def _app(chain: Chain) -> Starlette:
    async def call(request: Request) -> Response:
        body = b""
        try:
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_REQUEST_BYTES:
                    return PlainTextResponse(f"The request is over {MAX_REQUEST_BYTES} bytes.", 413)
        except ClientDisconnect:
            return Response(status_code=400)
        return Response(_METHODS.answer(chain, body), media_type="application/json")

    async def health(_: Request) -> Response:
        return PlainTextResponse("ok")

    routes = [
        Route("/", call, methods=["POST"]),
        Route("/health", health),
        WebSocketRoute("/", PubSub(chain).serve),
        WebSocketRoute("/feed", Feed(chain).serve),
    ]
    # As on any node, so that a wallet in a browser can reach it.
    cors = Middleware(CORSMiddleware, allow_origins=["*"], allow_methods=["POST"], allow_headers=["*"])
    return Starlette(routes=routes, middleware=[cors])


class Server(uvicorn.Server):
    def __init__(self, chain: Chain) -> None:
        config = uvicorn.Config(
            _app(chain),
            lifespan="off",
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            ws_max_size=MAX_REQUEST_BYTES,
            ws_per_message_deflate=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=1,
        )
        config.load()  # its imports would crawl beside the thread that loads a tape
        super().__init__(config)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the node's to handle. uvicorn would raise them again, before the store is closed."""
        yield
