"""Which socials a coin's metadata names. The address is a stranger's, so only fixed gateways are asked."""

import asyncio
import re
from collections.abc import Sequence

import httpx
import msgspec

from tailkeeper_sdk.clock import Clock

DEADLINE_S = 5.0
MAX_BYTES = 64 * 1024
REST_S = 300.0
SOCIALS = ("twitter", "telegram", "website")

_CID = r"(Qm[1-9A-HJ-NP-Za-km-z]{44}|b[a-z2-7]{58,100})"
_ON_IPFS = re.compile(
    rf"(?:ipfs://(?:ipfs/)?|https?://[^/]+/ipfs/){_CID}((?:/\w[\w.-]*)*)/?(?:\?.*)?|https?://{_CID}\.ipfs\.[^/]+/?",
    re.ASCII,
)


def ipfs_path(uri: str) -> str | None:
    """The content's identifier and path. Nothing else of the address is used."""
    match = _ON_IPFS.fullmatch(uri.strip())
    return "".join(filter(None, match.groups())) if match else None


def socials_in(body: bytes) -> tuple[str, ...] | None:
    """Our own labels, never the metadata's words. None where it is not a JSON object."""
    try:
        metadata = msgspec.json.decode(body, type=dict[str, object])
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None
    return tuple(label for label in SOCIALS if isinstance(link := metadata.get(label), str) and link.strip())


class Gateways:
    def __init__(self, gateways: Sequence[str], clock: Clock, deadline_s: float = DEADLINE_S) -> None:
        self._resting_until = dict.fromkeys(gateways, 0.0)
        self._clock = clock
        self._deadline_s = deadline_s
        # Compression is declined, so that the size cap counts what is held in memory.
        self._http = httpx.AsyncClient(timeout=None, headers={"accept-encoding": "identity"})

    def available(self) -> list[str]:
        return [gateway for gateway, until in self._resting_until.items() if until <= self._clock.now()]

    async def socials(self, path: str) -> tuple[str, ...] | None:
        for gateway in self.available():
            try:
                # One deadline for the whole exchange: httpx's own start again at each chunk.
                async with asyncio.timeout(self._deadline_s):
                    body = await self._fetch(gateway, path)
            except (httpx.HTTPError, httpx.InvalidURL, TimeoutError):
                continue
            if body is not None and (socials := socials_in(body)) is not None:
                return socials
        return None

    async def aclose(self) -> None:
        await self._http.aclose()

    async def _fetch(self, gateway: str, path: str) -> bytes | None:
        async with self._http.stream("GET", f"{gateway}/ipfs/{path}", follow_redirects=False) as reply:
            if reply.status_code == 429:
                self._resting_until[gateway] = self._clock.now() + REST_S
            if reply.status_code != 200:
                return None
            body = b""
            async for chunk in reply.aiter_raw():
                body += chunk
                if len(body) > MAX_BYTES:
                    return None
            return body
