from contextlib import asynccontextmanager

import httpx
from starlette.requests import Request
from starlette.responses import Response

from tests.wire import node, serving


@asynccontextmanager
async def webhook(failures=0):
    """Yields its address, and the list of what it has accepted."""
    posted, statuses = [], [500] * failures

    async def app(scope, receive, send):
        body, status = await Request(scope, receive).json(), statuses.pop() if statuses else 204
        if status == 204:
            posted.append(body)
        await Response(status_code=status)(scope, receive, send)

    async with serving(app) as url:
        yield url, posted


def go_between(chain, meddle):
    """`meddle(method, params)` gives a reply of its own, or None for the chain's."""

    async def answer(method, params):
        if (reply := meddle(method, params)) is not None:
            return reply
        async with httpx.AsyncClient(verify=False) as http:  # plain HTTP: loading certificates is slow
            body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            return (await http.post(chain.url, json=body)).json()

    return node(answer)
