"""The lines of a decision log, from a keeper or from a file, one at a time."""

import asyncio
from codecs import BOM_UTF8
from collections.abc import AsyncIterator
from pathlib import Path

import httpx

from tailkeeper_sdk.errors import BadInput

MAX_LINE_BYTES = 1 << 17
_CHUNK_BYTES = 1 << 16
_CHUNK_DEADLINE_S = 60


async def log_lines(where: str, mint: str) -> AsyncIterator[tuple[int, bytes]]:
    """Each with its number. Blank ones are left out."""
    chunks = _download(where, mint) if where.startswith(("http://", "https://")) else _read(where)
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


async def _read(where: str) -> AsyncIterator[bytes]:
    try:
        with await asyncio.to_thread(Path(where).open, "rb") as file:
            while chunk := await asyncio.to_thread(file.read, _CHUNK_BYTES):
                yield chunk
    except OSError as error:
        hint = "a keeper's address starts with http:// or https://"
        raise BadInput(f"the log {where} cannot be read: {error.strerror} ({hint})") from None


async def _download(keeper: str, mint: str) -> AsyncIterator[bytes]:
    url = keeper if keeper.endswith(".jsonl") else f"{keeper.rstrip('/')}/tokens/{mint}/decisions.jsonl"
    try:
        async with httpx.AsyncClient(timeout=30) as http, http.stream("GET", url) as reply:
            if not reply.is_success:
                raise BadInput(f"the keeper answered HTTP {reply.status_code} for the log")
            chunks = reply.aiter_bytes(_CHUNK_BYTES)
            # A deadline for each full chunk, so that a server cannot hold us by dripping bytes.
            while chunk := await asyncio.wait_for(anext(chunks, b""), _CHUNK_DEADLINE_S):
                yield chunk
    except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
        raise BadInput(f"the log could not be fetched ({type(error).__name__})") from None
