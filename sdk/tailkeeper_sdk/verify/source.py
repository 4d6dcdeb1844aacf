"""A decision log and a published source, from a keeper or from a file."""

import asyncio
import re
from codecs import BOM_UTF8
from collections.abc import AsyncIterator
from pathlib import Path

import httpx

from tailkeeper_sdk.errors import BadInput

MAX_LINE_BYTES = 1 << 17
# A source is at most 256 kB, which JSON may swell sixfold.
MAX_SOURCE_BYTES = 2 << 20
_CHUNK_BYTES = 1 << 16
_FILE_CHUNK_BYTES = 1 << 20
_CHUNK_DEADLINE_S = 60


async def log_lines(where: str, mint: str) -> AsyncIterator[tuple[int, bytes]]:
    """Each with its number. Blank ones are left out."""
    route = "" if where.endswith(".jsonl") else f"/tokens/{mint}/decisions.jsonl"
    chunks = _chunks(where, route, "the log")
    number, rest = 0, b""
    async for chunk in chunks:
        *whole, rest = (rest + chunk).split(b"\n")
        for line in whole:
            number += 1
            if line := line.removeprefix(BOM_UTF8).strip():
                yield number, line
        if len(rest) > MAX_LINE_BYTES:
            raise BadInput(f"line {number + 1} of the log is over {MAX_LINE_BYTES:,} bytes")
    if line := rest.removeprefix(BOM_UTF8).strip():
        yield number + 1, line


async def published_source(where: str, script: str) -> bytes:
    keeper = re.sub(r"/tokens/\w+/decisions\.jsonl$", "", where) if _is_url(where) else where
    body, route = b"", "" if keeper.endswith("/source") else f"/agents/{script}/source"
    async for chunk in _chunks(keeper, route, "the source"):
        if len(body := body + chunk) > MAX_SOURCE_BYTES:
            raise BadInput(f"the source is over {MAX_SOURCE_BYTES:,} bytes")
    return body.removeprefix(BOM_UTF8)


def _is_url(where: str) -> bool:
    return where.startswith(("http://", "https://"))


def _chunks(where: str, route: str, what: str) -> AsyncIterator[bytes]:
    return _download(where.rstrip("/") + route, what) if _is_url(where) else _read(where, what)


async def _read(where: str, what: str) -> AsyncIterator[bytes]:
    try:
        with await asyncio.to_thread(Path(where).open, "rb") as file:
            while chunk := await asyncio.to_thread(file.read, _FILE_CHUNK_BYTES):
                yield chunk
    except OSError as error:
        hint = "a keeper's address starts with http:// or https://"
        raise BadInput(f"{what} {where} cannot be read: {error.strerror} ({hint})") from None


async def _download(url: str, what: str) -> AsyncIterator[bytes]:
    try:
        if (httpx.URL(url).port or 0) not in range(1 << 16):
            raise BadInput(f"{what} could not be fetched: its address has no valid port")
        async with httpx.AsyncClient(timeout=30) as http, http.stream("GET", url) as reply:
            if not reply.is_success:
                raise BadInput(f"the keeper answered HTTP {reply.status_code} for {what}")
            chunks = reply.aiter_bytes(_CHUNK_BYTES)
            # A deadline for each full chunk, so that a server cannot hold us by dripping bytes.
            while chunk := await asyncio.wait_for(anext(chunks, b""), _CHUNK_DEADLINE_S):
                yield chunk
    except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
        raise BadInput(f"{what} could not be fetched ({type(error).__name__})") from None
