from contextlib import asynccontextmanager

from starlette.requests import Request
from starlette.responses import Response

from tests.wire import serving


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
