import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tailkeeper_api.guards import LOCAL, RateLimit, client_of
from tailkeeper_api.settings import SiteSettings
from tailkeeper_sdk.errors import BadInput
from tests.api.stand import standing


@given(st.lists(st.floats(0, 2), max_size=200))
def test_no_client_gets_more_than_its_rate_and_one_burst(gaps):
    limit, now, passed = RateLimit(60), 0, 0
    for gap in gaps:
        now += gap
        if wait := limit.wait("a", now):
            assert wait <= 2
        else:
            passed += 1
    assert min(len(gaps), 10) <= passed <= now + 11
    assert limit.wait("b", now) == 0


def test_clients_are_told_apart_by_network():
    def of(host):
        return client_of({"client": (host, 1)})

    assert of("2001:db8::1") == of("2001:db8::2") != of("2001:db8:0:1::1")
    assert of("::ffff:192.0.2.1") == of("192.0.2.1") != of("192.0.2.2")
    assert of("127.0.0.1") == of("::1") == LOCAL


@pytest.mark.parametrize(("method", "path"), [("GET", "/state"), ("POST", "/auth/challenge")])
async def test_a_flood_gets_429_and_others_are_still_served(start_stand, method, path):
    stand = await start_stand(reads_per_min=12, writes_per_min=12)
    replies = [await stand.http.request(method, path) for _ in range(6)]
    assert (replies[0].status_code, replies[-1].status_code) == (200, 429)
    assert replies[-1].json()["status"] == 429
    assert int(replies[-1].headers["retry-after"]) >= 1
    assert (
        await stand.http.request(method, path, headers={"x-forwarded-for": "192.0.2.7"})
    ).status_code == 200


@pytest.mark.parametrize(
    "rest",
    [
        b"content-length: 1000000000\r\n\r\n",
        b"transfer-encoding: chunked\r\n\r\n5000\r\n" + b" " * 0x5000 + b"\r\n",
    ],
    ids=["declared", "chunked"],
)
async def test_an_oversized_body_gets_413_before_it_ends(stand, rest):
    reader, writer = await asyncio.open_connection("127.0.0.1", stand.client.url.port)
    writer.write(
        b"POST /auth/sign-in HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n" + rest
    )
    reply = await asyncio.wait_for(reader.read(), 30)
    writer.close()
    assert reply.startswith(b"HTTP/1.1 413")
    assert b"application/problem+json" in reply


async def test_a_malformed_body_gets_400(stand):
    headers = {"content-type": "application/json"}
    for body in (b"", b"{", b"\xff", b'{"nonce": "\\ud800"}', b'{"x":' + b"[" * 9000, b"[]"):
        reply = await stand.http.post("/auth/sign-in", content=body, headers=headers)
        assert reply.status_code == reply.json()["status"] == 400


async def test_any_site_may_read_but_none_with_cookies_or_to_write(stand):
    origin = {"origin": "https://other.example"}
    headers = (await stand.http.get("/state", headers=origin)).headers
    assert headers["access-control-allow-origin"] == "*"
    assert "access-control-allow-credentials" not in headers
    for method, allowed in (("GET", True), ("POST", False)):
        asking = origin | {
            "access-control-request-method": method,
            "access-control-request-headers": "last-event-id",
        }
        assert (await stand.http.options("/events", headers=asking)).is_success is allowed


async def test_every_reply_is_confined(stand):
    for path in ("/", "/state", "/nowhere", "/static/site.js"):
        headers = (await stand.http.get(path)).headers
        assert headers["content-security-policy"].startswith("default-src 'none'; script-src 'self';")
        assert "unsafe" not in headers["content-security-policy"]
        assert headers["x-content-type-options"] == "nosniff"


def test_it_listens_on_loopback_unless_told_otherwise():
    assert SiteSettings.load().host == "127.0.0.1"
    with pytest.raises(BadInput, match="TAILKEEPER_PUBLIC_URL"):
        SiteSettings.load(public_url="https://keeper.example/app")


async def test_a_busy_port_is_named(stand, site_chain, tmp_path_factory):
    with pytest.raises(BadInput, match=f"port {stand.client.url.port}"):
        async with standing(site_chain, tmp_path_factory.mktemp("second"), port=stand.client.url.port):
            pass
