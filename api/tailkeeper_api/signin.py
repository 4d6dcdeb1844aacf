"""Sign In With Solana, and the session that it opens."""

import secrets
from datetime import UTC, datetime

from solders.signature import Signature
from starlette.exceptions import HTTPException
from starlette.requests import Request

from tailkeeper_api.settings import SiteSettings
from tailkeeper_sdk.keys import address
from tailkeeper_sdk.replies.service import Challenge, Proof

COOKIE = "tailkeeper_session"
CHALLENGE_S = 300
SESSION_S = 86_400
_MAX_CHALLENGES = 50_000
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_STATEMENT = "Sign in to Tailkeeper. This costs nothing and sends no transaction."


def origin_of(request: Request, settings: SiteSettings) -> str | None:
    """This site's. A Host header is the client's word, so it counts only where it names loopback."""
    url = request.url
    return settings.origin or (f"{url.scheme}://{url.netloc}" if url.hostname in _LOOPBACK else None)


def same_site_origin(request: Request, settings: SiteSettings) -> str:
    """Refuses a write that a page of another site has had a browser send."""
    if (origin := origin_of(request, settings)) is None:
        raise HTTPException(
            403, "this keeper takes no writes here until TAILKEEPER_PUBLIC_URL names the site"
        )
    headers = request.headers
    if (
        headers.get("origin", origin) != origin
        or headers.get("sec-fetch-site", "same-origin") != "same-origin"
    ):
        raise HTTPException(403, f"writes are taken only from {origin}")
    return origin


class Challenges:
    def __init__(self) -> None:
        self._open: dict[str, tuple[float, Challenge]] = {}

    def issue(self, origin: str, now: float) -> Challenge:
        if len(self._open) >= _MAX_CHALLENGES:
            del self._open[next(iter(self._open))]
        nonce, until = secrets.token_hex(16), now + CHALLENGE_S
        challenge = Challenge(
            origin.partition("://")[2], _STATEMENT, origin, "1", nonce, _iso(now), _iso(until)
        )
        self._open[nonce] = until, challenge
        return challenge

    def redeem(self, proof: Proof, origin: str, now: float) -> str:
        """The wallet that signed. A nonce has one try."""
        until, challenge = self._open.pop(proof.nonce, (0, None))
        if challenge is None or now >= until or challenge.uri != origin:
            raise HTTPException(401, "this sign-in has expired or was used before: start again")
        signature = Signature.from_bytes(proof.signature)
        if not signature.verify(address(proof.address), challenge.message(proof.address)):
            raise HTTPException(
                401, f"that is not this wallet's signature of a sign-in to {challenge.domain}"
            )
        return proof.address


def _iso(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
