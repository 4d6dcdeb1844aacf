"""How a request's bytes reach a node."""

import asyncio
from functools import cached_property
from typing import Protocol
from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL

from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.rpc.errors import MethodRefused, RateLimited, Unreachable

_CONNECTIONS = 16


class Transport(Protocol):
    async def post(self, body: bytes) -> bytes:
        """The node's reply. Raises only `RpcError`s."""

    async def aclose(self) -> None: ...


class HttpTransport:
    """On aiohttp, since a request costs httpx several times the processor."""

    def __init__(self, url: str, *, deadline_s: float = 30.0) -> None:
        if not url.startswith(("http://", "https://")):
            raise BadInput("the RPC's address must start with http:// or https://")
        try:
            self._url = URL(url)
        except ValueError:
            raise BadInput("the RPC's address is not a valid URL") from None
        self._deadline_s = deadline_s
        # Requests queue here, so that the wait for a connection is no part of their deadline.
        self._slots = asyncio.Semaphore(_CONNECTIONS)

    @cached_property
    def _http(self) -> aiohttp.ClientSession:
        # aiohttp's own `trust_env` would look the proxy up again, in a thread, for each request.
        proxy = None if proxy_bypass(self._url.host or "") else getproxies().get(self._url.scheme)
        headers = {"content-type": "application/json"}
        return aiohttp.ClientSession(headers=headers, proxy=proxy, timeout=aiohttp.ClientTimeout())

    async def post(self, body: bytes) -> bytes:
        try:
            async with (
                self._slots,
                asyncio.timeout(self._deadline_s),
                self._http.post(self._url, data=body, allow_redirects=False) as reply,
            ):
                content = await reply.read()
        except aiohttp.InvalidURL:
            raise BadInput("the RPC's address is not a valid URL") from None
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Unreachable(f"the RPC did not answer ({type(error).__name__})") from None
        if reply.status == 429:
            if reply.headers.get("x-ratelimit-method-limit") == "0":
                raise MethodRefused("the RPC allows no calls of this method")
            wait = reply.headers.get("retry-after", "")
            raise RateLimited(float(wait) if wait.isdecimal() else None)
        if reply.status >= 300:
            passing = reply.status >= 500 or reply.status == 408
            raise (Unreachable if passing else MethodRefused)(f"the RPC answered HTTP {reply.status}")
        return content

    async def aclose(self) -> None:
        await self._http.close()
