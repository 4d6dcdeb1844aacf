"""PumpPortal's websocket, which announces launches and graduations."""

import logging
from collections.abc import Callable
from typing import Annotated, NoReturn

import msgspec
from solders.pubkey import Pubkey
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from tailkeeper.market.market import Market
from tailkeeper.market.names import MAX_RAW
from tailkeeper_sdk.clock import Clock
from tailkeeper_sdk.errors import TailkeeperError
from tailkeeper_sdk.sockets import stay_connected
from tailkeeper_sdk.tape import Graduated, Launched

log = logging.getLogger(__name__)
SILENCE_S = 90.0  # a healthy feed has been quiet for 43 s
_SUBSCRIPTIONS = ('{"method":"subscribeNewToken"}', '{"method":"subscribeMigration"}')


class _Frame(msgspec.Struct, rename={"kind": "txType", "trader": "traderPublicKey", "sol": "solAmount"}):
    """Its curve address and reserves are left out: they are often wrong, so the chain is asked instead."""

    kind: str | None = None
    pool: str | None = None
    mint: str = ""
    trader: str = ""
    sol: Annotated[float, msgspec.Meta(ge=0, le=1e9)] | None = None
    name: str | None = None
    symbol: str | None = None
    uri: str | None = None
    is_mayhem_mode: bool | None = None
    message: str | None = None
    errors: object = None


_decode = msgspec.json.Decoder(_Frame).decode


def parse_frame(raw: bytes, at: float) -> Launched | Graduated | str:
    """The frame's event, or the reason why it has none."""
    try:
        frame = _decode(raw)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return "malformed"
    if frame.kind not in ("create", "migrate"):
        return "notice" if frame.message or frame.errors else "not a launch"
    if not _is_address(frame.mint):
        return "malformed"
    if frame.kind == "migrate":
        return Graduated(at, frame.mint)
    if frame.pool != "pump":
        return "another launchpad"
    if frame.name is None and frame.symbol is None:  # such frames give the quote's mint as the coin's
        return "not the coin's mint"
    return Launched(
        at,
        frame.mint,
        created_at=at,
        symbol=(frame.symbol or "")[:MAX_RAW],
        name=(frame.name or "")[:MAX_RAW],
        uri=(frame.uri or "")[:MAX_RAW],
        creator=frame.trader if _is_address(frame.trader) else None,
        launch_buy=None if frame.sol is None else round(frame.sol * 1e9),
        mayhem=frame.is_mayhem_mode,
    )


async def follow_portal(
    url: str, market: Market, clock: Clock, on_progress: Callable[[], None], silence_s: float = SILENCE_S
) -> NoReturn:
    notices = 0

    async def subscribe(socket: ClientConnection) -> None:
        nonlocal notices
        notices = 0
        await _subscribe(socket)
        market.feed_connected = True

    def receive(raw: bytes) -> None:
        nonlocal notices
        event = parse_frame(raw, clock.now())
        if not isinstance(event, str):
            market.apply(event)
            on_progress()
        elif event != "notice":
            market.dropped[event] += 1
        elif b"subscribed to" not in raw.lower() and (notices := notices + 1) <= len(_SUBSCRIPTIONS):
            # A refusal, such as for want of a key, looks like an acknowledgement and is followed by silence.
            log.info("the market feed says %r", raw[:300])

    def lose() -> None:
        market.feed_connected = False

    await stay_connected(
        url, name="the market feed", on_open=subscribe, on_frame=receive, on_gap=lose, silence_s=silence_s
    )


async def first_event(url: str) -> None:
    """Returns once the feed has announced a coin, on a connection of its own."""
    try:
        async with connect(url, close_timeout=1) as socket:
            await _subscribe(socket)
            while isinstance(parse_frame(await socket.recv(decode=False), 0), str):
                pass
    except (OSError, WebSocketException) as error:
        raise TailkeeperError(f"the feed cannot be reached ({type(error).__name__})") from None


async def _subscribe(socket: ClientConnection) -> None:
    for request in _SUBSCRIPTIONS:
        await socket.send(request)


def _is_address(text: str) -> bool:
    try:
        Pubkey.from_string(text)
    except ValueError:
        return False
    return True
