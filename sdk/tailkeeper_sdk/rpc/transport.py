"""How a request's bytes reach a node."""

import asyncio
from typing import Protocol

import httpx

from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.rpc.errors import MethodRefused, RateLimited, Unreachable

_CONNECTIONS = 16


class Transport(Protocol):
    async def post(self, body: bytes) -> bytes:
        """The node's reply. Raises only `RpcError`s."""

    async def aclose(self) -> None: ...


class HttpTransport:
    def __init__(self, url: str, *, deadline_s: float = 30.0) -> None:
        if not url.startswith(("http://", "https://")):
            raise BadInput("the RPC's address must start with http:// or https://")
        self._url = url
        self._deadline_s = deadline_s
        self._http = httpx.AsyncClient(timeout=None, headers={"content-type": "application/json"})
        # httpx's pool slows with the square of its waiters, so they queue here instead.
        self._slots = asyncio.Semaphore(_CONNECTIONS)

    async def post(self, body: bytes) -> bytes:
        try:
            # One deadline for the whole exchange: httpx's own start again at each chunk.
            async with self._slots, asyncio.timeout(self._deadline_s):
                reply = await self._http.post(self._url, content=body)
        except httpx.InvalidURL:
            raise BadInput("the RPC's address is not a valid URL") from None
        except (httpx.HTTPError, TimeoutError) as error:
            raise Unreachable(f"the RPC did not answer ({type(error).__name__})") from None
        if reply.status_code == 429:
            if reply.headers.get("x-ratelimit-method-limit") == "0":
                raise MethodRefused("the RPC allows no calls of this method")
            wait = reply.headers.get("retry-after", "")
            raise RateLimited(float(wait) if wait.isdecimal() else None)
        if not reply.is_success:
            passing = reply.is_server_error or reply.status_code == 408
            raise (Unreachable if passing else MethodRefused)(f"the RPC answered HTTP {reply.status_code}")
        return reply.content

    async def aclose(self) -> None:
        await self._http.aclose()
