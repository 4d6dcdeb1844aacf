"""A coin's image and metadata, pinned through Kubo's RPC API."""

import asyncio
from typing import Annotated

import httpx
import msgspec
from pydantic import HttpUrl, SecretStr

from tailkeeper.launching.errors import PinningFailed
from tailkeeper.settings import Settings
from tailkeeper_sdk.replies.coins import exactly

_DEADLINE_S = 30


class PinningSettings(Settings):
    ipfs_api_url: SecretStr = SecretStr("")
    """Kubo's RPC API, such as http://127.0.0.1:5001. Empty means that launchers bring their own metadata."""
    ipfs_api_token: SecretStr = SecretStr("")
    """A bearer token for that API, if it needs one."""
    ipfs_public_gateway: HttpUrl = HttpUrl("https://ipfs.io/ipfs/")
    """What the metadata addresses written on chain start with."""

    @property
    def enabled(self) -> bool:
        return bool(self.ipfs_api_url.get_secret_value())


class _Added(msgspec.Struct, rename="pascal"):
    hash: Annotated[str, exactly("[A-Za-z0-9]{46,64}")]


async def pin_metadata(settings: PinningSettings, name: str, ticker: str, about: str, image: bytes) -> str:
    """Returns the metadata's address."""
    token = settings.ipfs_api_token.get_secret_value()
    headers = {"authorization": f"Bearer {token}"} if token else {}
    url = settings.ipfs_api_url.get_secret_value().rstrip("/").removesuffix("/api/v0") + "/api/v0/add"

    async def pin(content: bytes) -> str:
        # Version 0 identifiers are the shortest, and a first buy leaves little room for the address.
        reply = await http.post(url, params={"pin": "true", "cid-version": 0}, files={"file": content})
        if not reply.is_success:
            raise PinningFailed(f"the IPFS service answered HTTP {reply.status_code}")
        added = msgspec.json.decode(reply.content, type=_Added)
        return f"{str(settings.ipfs_public_gateway).rstrip('/')}/{added.hash}"

    try:
        async with httpx.AsyncClient(headers=headers, timeout=None) as http, asyncio.timeout(_DEADLINE_S):
            fields = {"name": name, "symbol": ticker, "description": about, "image": await pin(image)}
            return await pin(msgspec.json.encode(fields))
    except (httpx.HTTPError, httpx.InvalidURL, TimeoutError, msgspec.DecodeError) as error:
        raise PinningFailed(f"the IPFS service gave no usable answer ({type(error).__name__})") from None
