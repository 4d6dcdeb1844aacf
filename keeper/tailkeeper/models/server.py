"""A model's server: every request to one goes through here."""

import asyncio
import random
import time

import httpx

from tailkeeper.models.interface import BadRequest, ModelFailed, NotServed

MAX_REPLY_BYTES = 1 << 20
_BUSY = frozenset({429, 502, 503, 504, 529})
_ATTEMPTS = 3
_FIRST_PAUSE_S = 0.25
_LONGEST_PAUSE_S = 300.0
# A question fails at once rather than wait longer than this for a pause to end.
_PATIENCE_S = 10.0


class Server:
    """When it says that it is busy, all of its callers pause. The deadline is each caller's own."""

    def __init__(self, http: httpx.AsyncClient, base: str, path: str, key: str) -> None:
        self._http = http
        url = httpx.URL(base)
        self._url = url.copy_with(path=url.path.rstrip("/") + path)
        # Uncompressed, so that the size cap is a cap on memory.
        self._headers = {"accept-encoding": "identity", "content-type": "application/json"}
        if key:
            self._headers["authorization"] = f"Bearer {key}"
        self._pause = 0.0
        self._paused_until = 0.0
        self._refusal = ""

    async def post(self, request: bytes) -> bytes:
        for _ in range(_ATTEMPTS):
            while 0 < (wait := self._paused_until - time.monotonic()) <= _PATIENCE_S:  # noqa: ASYNC110
                await asyncio.sleep(wait * random.uniform(1, 1.25))
            if wait > 0:
                break
            try:
                if (reply := await self._once(request)) is not None:
                    return reply
            except httpx.HTTPError as error:
                failure = NotServed if isinstance(error, httpx.ConnectError) else ModelFailed
                raise failure(f"the model cannot be reached ({type(error).__name__})") from None
        raise NotServed(self._refusal)

    async def _once(self, request: bytes) -> bytes | None:
        """None if the server is busy."""
        async with self._http.stream("POST", self._url, content=request, headers=self._headers) as response:
            if response.status_code != httpx.codes.OK:
                refusal = f"the model's server answered HTTP {response.status_code}"
                if response.status_code not in _BUSY:
                    raise (BadRequest if response.status_code == httpx.codes.BAD_REQUEST else NotServed)(
                        refusal
                    )
                self._back_off(refusal, response.headers.get("retry-after", ""))
                return None
            body = bytearray()
            async for chunk in response.aiter_raw():
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    raise ModelFailed(f"the model's reply is over {MAX_REPLY_BYTES:,} bytes")
        self._pause = 0.0
        return bytes(body)

    def _back_off(self, refusal: str, retry_after: str) -> None:
        now = time.monotonic()
        # Requests that were turned away together lengthen the pause once.
        if now >= self._paused_until:
            self._pause = min(max(2 * self._pause, _FIRST_PAUSE_S), _LONGEST_PAUSE_S)
        asked = min(float(retry_after), _LONGEST_PAUSE_S) if retry_after.isdecimal() else 0
        self._paused_until = max(self._paused_until, now + max(self._pause, asked))
        self._refusal = refusal
