"""An IPFS gateway, where launches keep their metadata."""

import asyncio
import itertools

import httpx

from tailkeeper.market.metadata import DEADLINE_S, MAX_BYTES

URL = "http://127.0.0.1:0"
METADATA = "ipfs://Qm" + "a" * 44
_CHUNK = 4_096


class Gateway(httpx.AsyncBaseTransport):
    def __init__(self, weather, broke):
        self._weather, self._broke = weather, broke

    async def handle_async_request(self, request):
        await asyncio.sleep(0.1)
        if request.url.path == "/elsewhere":
            self._broke("metadata is read within bounds", "a redirect was followed")
        elif self._weather.strikes("bad metadata"):
            redirect = httpx.Response(302, headers={"location": "/elsewhere"})
            dripping, huge = self._endless(1, pause_s=1), self._endless(_CHUNK, pause_s=0)
            return self._weather.random.choice([redirect, dripping, huge])
        return httpx.Response(200, stream=httpx.ByteStream(b'{"website": "yes"}'))

    def _endless(self, size, pause_s):
        async def chunks():
            for sent in itertools.count():
                if sent * size > MAX_BYTES + _CHUNK or sent * pause_s > 2 * DEADLINE_S:
                    self._broke("metadata is read within bounds", f"{sent} chunks of {size} bytes")
                    return
                yield b" " * size
                await asyncio.sleep(pause_s)

        return httpx.Response(200, content=chunks())
