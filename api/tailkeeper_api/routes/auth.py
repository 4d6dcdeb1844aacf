"""Signing in and out, and the demo's wallet."""

import secrets
import time

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from tailkeeper.store import sessions
from tailkeeper_api.routing import Router, json_response, signed_in
from tailkeeper_api.signin import COOKIE, SESSION_S, same_site_origin
from tailkeeper_api.site import Site
from tailkeeper_sdk.replies.service import Challenge, Proof, Session, Signable, Signature

router = Router()


@router.post("/auth/challenge")
async def challenge(site: Site, request: Request) -> Challenge:
    """A sign-in for a wallet to sign. It can be used once, within five minutes, on this site."""
    return site.challenges.issue(same_site_origin(request, site.settings), time.time())


@router.post("/auth/sign-in", reply=Session, errors=(401,))
async def sign_in(site: Site, request: Request, body: Proof) -> Response:
    """Opens a session for a day, in a cookie."""
    origin, now, token = same_site_origin(request, site.settings), time.time(), secrets.token_urlsafe(32)
    wallet = site.challenges.redeem(body, origin, now)
    await site.keeper.database.write(sessions.add, token, wallet, now, SESSION_S)
    response = json_response(Session(wallet))
    response.set_cookie(
        COOKIE, token, SESSION_S, secure=origin.startswith("https:"), httponly=True, samesite="strict"
    )
    return response


@router.get("/auth/session")
async def session(site: Site, request: Request) -> Session:
    """Who is signed in, if anyone."""
    return Session(await signed_in(request, site))


@router.post("/auth/sign-out", reply=Session)
async def sign_out(site: Site, request: Request) -> Response:
    """Ends the session."""
    await site.keeper.database.write(sessions.remove, request.cookies.get(COOKIE, ""))
    response = json_response(Session(None))
    response.delete_cookie(COOKIE)
    return response


@router.post("/demo/sign", errors=(404,))
async def demo_sign(site: Site, body: Signable) -> Signature:
    """In the demo only: signs with the built-in wallet, which holds SOL of the local chain."""
    if site.demo is None:
        raise HTTPException(404, "only the demo has a built-in wallet")
    return Signature(str(site.demo.wallet.pubkey()), bytes(site.demo.wallet.sign_message(body.message)))
