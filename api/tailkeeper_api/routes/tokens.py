"""The adopted coins, and how one comes to be."""

from typing import Annotated

from msgspec import Meta

from tailkeeper.store import coins
from tailkeeper_api.routing import MAX_BODY, Paging, Router
from tailkeeper_api.site import Site
from tailkeeper_sdk.replies.coins import Coin
from tailkeeper_sdk.replies.launches import (
    MAX_IMAGE_BYTES,
    ExistingCoin,
    NewCoin,
    Progress,
    SignedStep,
    Unfinished,
)
from tailkeeper_sdk.replies.paging import Page

router = Router()
MAX_FIND = 64
_ON_CHAIN = (404, 409, 503)


class WhichCoins(Paging):
    find: Annotated[str, Meta(max_length=MAX_FIND)] = ""


@router.get("/tokens")
async def tokens(site: Site, query: WhichCoins) -> Page[Coin]:
    """The adopted coins, newest first. `find` is a mint, a dev, a ticker or part of a name."""
    return await site.keeper.database.read(
        coins.newest, find=query.find, cursor=query.cursor, limit=query.limit
    )


@router.get("/tokens/{mint}")
async def token(coin: Coin) -> Coin:
    """One coin."""
    return coin


@router.post("/tokens", errors=_ON_CHAIN, max_body=MAX_IMAGE_BYTES * 4 // 3 + MAX_BODY)
async def add_token(site: Site, wallet: str, body: NewCoin | ExistingCoin) -> Progress:
    """Starts a launch and gives its first transaction, or adopts a coin that this wallet created."""
    if isinstance(body, NewCoin):
        return await site.launching.start(wallet, body)
    return await site.launching.adopt(wallet, body)


@router.get("/launches", errors=(503,))
async def launches(site: Site, wallet: str) -> Page[Unfinished]:
    """This wallet's unfinished launches."""
    return Page(await site.launching.unfinished(wallet), None)


@router.post("/launches/{mint}/send", errors=_ON_CHAIN)
async def send_step(site: Site, wallet: str, mint: str, body: SignedStep) -> Progress:
    """Lands a signed transaction of a launch, and gives the next."""
    return await site.launching.send(wallet, mint, body.transaction)


@router.post("/launches/{mint}/finish", errors=_ON_CHAIN)
async def finish_launch(site: Site, wallet: str, mint: str) -> Progress:
    """Gives the next transaction of an unfinished launch."""
    return await site.launching.resume(wallet, mint, closing=False)


@router.post("/launches/{mint}/close", errors=_ON_CHAIN)
async def close_launch(site: Site, wallet: str, mint: str) -> Progress:
    """Gives up a launch whose coin does not exist yet. Its transaction, if any, returns the rent."""
    return await site.launching.resume(wallet, mint, closing=True)
