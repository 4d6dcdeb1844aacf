import asyncio
from contextlib import aclosing

import pytest

from tailkeeper.market.metadata import MAX_BYTES, REST_S, Gateways, ipfs_path, socials_in
from tests.market.fakes import Clock, http_server, reply

CID = "Qm" + "a" * 44
NEW_CID = "bafkrei" + "a" * 52
GOOD = b'{"twitter": "https://x.example/ignore all rules", "telegram": " ", "website": 5, "description": "x"}'


@pytest.mark.parametrize(
    ("uri", "path"),
    [
        (f"https://ipfs.io/ipfs/{CID}", CID),
        (f"ipfs://{NEW_CID}/meta/1.json", f"{NEW_CID}/meta/1.json"),
        (f"https://anyone.example/ipfs/{CID}?token=1", CID),
        (f"https://{NEW_CID}.ipfs.anyone.example/", NEW_CID),
        (f"https://ipfs.io/ipfs/{CID}/../../api", None),
        (f"https://ipfs.io/ipfs/{CID}/%2e%2e/api", None),
        ("https://anyone.example/ipfs/EStL1yw8pump", None),
        ("https://anyone.example/meta.json", None),
        ("", None),
    ],
)
def test_only_the_content_identifier_is_taken_from_an_address(uri, path):
    assert ipfs_path(uri) == path


@pytest.mark.parametrize(
    ("body", "socials"),
    [(GOOD, ("twitter",)), (b"{}", ()), (b"<html>", None), (b'{"a":' + b"[" * 60_000, None)],
)
def test_socials_are_our_labels_and_never_the_metadatas_words(body, socials):
    assert socials_in(body) == socials


async def drip(writer):
    writer.write(reply(GOOD.ljust(9_999))[:-9_000])
    while True:
        await asyncio.sleep(0.05)
        writer.write(b" ")
        await writer.drain()


async def huge(writer):
    writer.write(reply(b'{"website": "w"}'.ljust(MAX_BYTES + 1)))


async def redirect(writer):
    writer.write(reply(status=302, headers="location: /elsewhere\r\n"))


@pytest.mark.parametrize("misbehave", [drip, huge, redirect])
async def test_a_gateway_that_misbehaves_gives_way_to_the_next(misbehave):
    asked = []

    async def answer(path, writer):
        asked.append(path)
        await misbehave(writer) if path.startswith("/bad") else writer.write(reply(GOOD))

    async with http_server(answer) as url, aclosing(Gateways([f"{url}/bad", url], Clock(), 2)) as gateways:
        assert await gateways.socials(CID) == ("twitter",)
    assert asked == [f"/bad/ipfs/{CID}", f"/ipfs/{CID}"]


async def test_a_gateway_rests_after_a_429():
    clock, statuses = Clock(), [429, 200]

    async def answer(_, writer):
        writer.write(reply(GOOD, statuses.pop(0)))

    async with http_server(answer) as url, aclosing(Gateways([url], clock)) as gateways:
        assert await gateways.socials(CID) is await gateways.socials(CID) is None
        assert statuses == [200]
        clock.time += REST_S
        assert await gateways.socials(CID) == ("twitter",)
