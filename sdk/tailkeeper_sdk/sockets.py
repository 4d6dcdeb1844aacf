"""A websocket that stays connected: it notices silence, and reconnects with back-off."""

import asyncio
import itertools
import logging
import random
from collections.abc import Awaitable, Callable
from typing import NoReturn

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import InvalidURI, WebSocketException

from tailkeeper_sdk.errors import BadInput

log = logging.getLogger(__name__)
MAX_FRAME_BYTES = 1 << 20


async def stay_connected(
    url: str,
    *,
    name: str,
    on_open: Callable[[ClientConnection], Awaitable[None]],
    on_frame: Callable[[bytes], None],
    on_gap: Callable[[], None],
    silence_s: float | None,
    backoff_s: tuple[float, float] = (0.5, 60.0),
) -> NoReturn:
    """Runs until cancelled. Logs say `name`, never the URL, which may carry a key.

    `url` may be several, with spaces between them: each new connection tries the next.
    `on_open` subscribes; `on_gap` says that frames are being lost from now until the next `on_open`.
    No frame for `silence_s` is a gap. Pass None where silence is normal: pings still find a dead peer.
    """
    shortest, longest = backoff_s
    pause = shortest
    now = asyncio.get_running_loop().time
    addresses = itertools.cycle(url.split() or [url])
    while True:
        began, address = now(), next(addresses)
        try:
            async with connect(
                address, max_size=MAX_FRAME_BYTES, compression=None, close_timeout=1
            ) as socket:
                try:
                    await on_open(socket)
                    await _read(socket, on_frame, silence_s)
                finally:
                    on_gap()
        except InvalidURI:
            raise BadInput(f"the address of {name} must be a ws:// or wss:// URL") from None
        except (OSError, WebSocketException) as error:
            log.warning("%s is disconnected (%s)", name, type(error).__name__)
        # Only a connection that lasted earns a quick retry: a ban may accept and then close.
        pause = shortest if now() - began > longest else min(pause * 2, longest)
        await asyncio.sleep(pause * random.uniform(0.5, 1))


async def _read(socket: ClientConnection, on_frame: Callable[[bytes], None], silence_s: float | None) -> None:
    while True:
        async with asyncio.timeout(silence_s):
            frame = await socket.recv(decode=False)
        on_frame(frame)
