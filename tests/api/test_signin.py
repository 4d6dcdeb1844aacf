import time

import msgspec
import pytest
from msgspec.structs import replace
from solders.keypair import Keypair
from starlette.exceptions import HTTPException

from tailkeeper.store import sessions
from tailkeeper_api.signin import CHALLENGE_S, COOKIE, Challenges
from tailkeeper_sdk.client.api import Refused
from tailkeeper_sdk.client.launching import KeyWallet, sign_in
from tailkeeper_sdk.errors import BadData
from tailkeeper_sdk.replies.coins import DeskChange
from tailkeeper_sdk.replies.service import Challenge, Proof

KEY = Keypair()
ME = str(KEY.pubkey())


def proof_of(challenge, key=KEY):
    return Proof(challenge.nonce, ME, bytes(key.sign_message(challenge.message(ME))))


async def challenge_of(stand):
    return await stand.client.post("/auth/challenge", Challenge)


async def offer(stand, proof, **headers):
    return await stand.http.post("/auth/sign-in", json=msgspec.to_builtins(proof), headers=headers)


async def who(stand, token):
    return (await stand.http.get("/auth/session", headers={"cookie": f"{COOKIE}={token}"})).json()["wallet"]


async def test_a_sign_in_works_once_and_lasts_until_signing_out(stand):
    proof = proof_of(await challenge_of(stand))
    reply = await offer(stand, proof)
    token, cookie = reply.cookies[COOKIE], reply.headers["set-cookie"]
    assert {"HttpOnly", "SameSite=strict"} <= set(cookie.split("; "))
    assert await who(stand, token) == ME
    assert (await offer(stand, proof)).status_code == 401
    await stand.http.post("/auth/sign-out")
    assert await who(stand, token) is None


async def test_a_signature_for_another_domain_or_by_another_key_is_refused(stand):
    elsewhere = replace(await challenge_of(stand), domain="other.example")
    for proof in (proof_of(elsewhere), proof_of(await challenge_of(stand), Keypair())):
        reply = await offer(stand, proof)
        assert (reply.status_code, dict(reply.cookies)) == (401, {})


def test_a_challenge_expires_and_is_bound_to_its_site():
    challenges, here = Challenges(), "https://keeper.example"
    assert challenges.redeem(proof_of(challenges.issue(here, 0)), here, CHALLENGE_S - 1) == ME
    for origin, now in ((here, CHALLENGE_S), ("https://other.example", 1)):
        with pytest.raises(HTTPException, match="401"):
            challenges.redeem(proof_of(challenges.issue(here, 0)), origin, now)


async def test_a_session_expires(stand):
    await stand.database.write(sessions.add, "fresh", ME, time.time(), 60)
    await stand.database.write(sessions.add, "stale", ME, time.time() - 61, 60)
    assert (await who(stand, "fresh"), await who(stand, "stale")) == (ME, None)


async def test_the_domain_is_never_taken_from_the_request(stand):
    reply = await stand.http.post("/auth/challenge", headers={"host": "other.example"})
    assert reply.status_code == 403
    assert "TAILKEEPER_PUBLIC_URL" in reply.json()["detail"]


async def test_a_public_site_names_itself_and_sets_a_secure_cookie(start_stand):
    stand = await start_stand(public_url="https://keeper.example")
    challenge = await challenge_of(stand)
    assert challenge.message(ME).startswith(
        b"keeper.example wants you to sign in with your Solana account:\n"
    )
    reply = await offer(stand, proof_of(challenge), origin="https://keeper.example")
    assert "Secure" in reply.headers["set-cookie"].split("; ")
    with pytest.raises(BadData, match=r"keeper\.example"):
        await sign_in(stand.client, KeyWallet(KEY))


async def test_only_the_dev_changes_a_desk_and_only_from_this_site(stand):
    dev, stranger = await stand.user(KEY), await stand.user()
    await stand.fund(KEY.pubkey())
    mint, change = await dev.launch(directive="Be calm."), DeskChange(archetype="degen")
    for client, status in ((stand.client, 401), (stranger.client, 403)):
        with pytest.raises(Refused) as refusal:
            await client.change_desk(mint, change)
        assert refusal.value.status == status
    await offer(stand, proof_of(await challenge_of(stand)))
    for headers in (
        {"origin": "https://other.example"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:1"},
        {"sec-fetch-site": "same-site"},
    ):
        reply = await stand.http.post(f"/tokens/{mint}/desk", json={"archetype": "degen"}, headers=headers)
        assert reply.status_code == 403
    assert (
        await stand.http.post(f"/tokens/{mint}/desk", content='{"archetype": "degen"}')
    ).status_code == 415
    assert (await stand.client.desk(mint)).radar.bar == 62

    changed = await dev.client.change_desk(mint, change)
    assert (changed.archetype, changed.directive) == ("degen", "Be calm.")
    assert await stand.client.token(mint) == changed
    assert (await stand.client.desk(mint)).radar.bar == 54


async def test_only_the_demo_has_a_built_in_wallet(stand):
    assert (await stand.http.post("/demo/sign", json={"message": ""})).status_code == 404
    assert "data-demo-wallet" not in (await stand.http.get("/launch")).text
