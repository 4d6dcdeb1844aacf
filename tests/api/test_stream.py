import asyncio
import json
import socket
from contextlib import aclosing, asynccontextmanager

import pytest
from httpx_sse import aconnect_sse
from solders.pubkey import Pubkey

from tailkeeper.store import events
from tailkeeper_api.stream.hub import BOOKMARK_EVERY
from tailkeeper_sdk.client.api import Client, KeeperUnreachable, TooFarBehind
from tailkeeper_sdk.keys import address
from tailkeeper_sdk.replies.desks import Line
from tailkeeper_sdk.tape import Graduated, Launched
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL as SOL
from tests.api.stand import WITH_AGENT, standing
from tests.desks.floor import Floor, hot, tape
from tests.wire import eventually

ONE, OTHER = str(Pubkey.new_unique()), str(Pubkey.new_unique())


@asynccontextmanager
async def listening(stand, query="", last_id=None):
    """Yields `take(count)`, which gives the next events."""
    headers = {} if last_id is None else {"last-event-id": str(last_id)}
    async with (
        aconnect_sse(stand.http, "GET", f"/events?{query}", headers=headers) as source,
        aclosing(source.aiter_sse()) as sent,
    ):
        await anext(sent)

        async def take(count):
            return [await anext(sent) for _ in range(count)]

        yield take


def numbers(sent):
    return [each.json()["n"] for each in sent]


def numbered(start, stop, pad=""):
    return [{"n": n, "pad": pad} for n in range(start, stop)]


async def test_filters_keep_one_coin_or_some_types(stand):
    async with (
        listening(stand) as everything,
        listening(stand, f"mint={ONE}") as one_coin,
        listening(stand, "types=call,step") as some_types,
    ):
        kinds = ("desk", "call", "trade", "market", "decision", "step")
        for n, kind in enumerate(kinds):
            await stand.publish({"n": n}, type_=kind, mint=ONE if n % 2 else OTHER)
        assert tuple(each.event for each in await everything(6)) == kinds
        assert numbers(await one_coin(3)) == [1, 3, 5]
        assert numbers(await some_types(2)) == [1, 5]


async def test_a_reader_that_keeps_reconnecting_during_writes_sees_each_event_once(stand):
    async def write():
        for start in range(0, 1500, 10):
            await stand.publish(*numbered(start, start + 10))

    writing, seen, last_id = asyncio.create_task(write()), [], 0
    while len(seen) < 1500:
        async with listening(stand, last_id=last_id) as take:
            seen += await take(min(97, 1500 - len(seen)))
        last_id = seen[-1].id
    await writing
    assert numbers(seen) == list(range(1500))


def lines(start, stop):
    return [Line(ONE, 0, "look", str(n)) for n in range(start, stop)]


async def test_the_client_resumes_across_a_restart(site_chain, tmp_path):
    async with standing(site_chain, tmp_path) as first:
        client = Client(first.url)
        followed = client.events(after=0)
        await first.publish(*lines(0, 3), type_="desk")
        seen = [await anext(followed) for _ in range(3)]
    async with client, aclosing(followed), standing(site_chain, tmp_path, port=client.url.port) as second:
        await second.publish(*lines(3, 1200), type_="desk")
        seen += [await anext(followed) for _ in range(1197)]
    assert [int(each.data.text) for each in seen] == list(range(1200))


async def test_what_is_only_on_disk_is_replayed_and_then_the_stream_goes_on(site_chain, tmp_path):
    async with standing(site_chain, tmp_path) as first:
        await first.publish(*numbered(0, 1200))
    async with standing(site_chain, tmp_path) as second, listening(second, last_id=100) as take:
        await second.publish(*numbered(1200, 1210))
        assert numbers(await take(1110)) == list(range(100, 1210))


@pytest.mark.parametrize("last_id", [5, 10**9])
async def test_a_reader_whose_place_is_gone_is_told_to_reload(site_chain, tmp_path, last_id):
    async with standing(site_chain, tmp_path) as first:
        await first.publish(*numbered(0, 50))
        await first.database.write(events.prune, 10)
    async with standing(site_chain, tmp_path) as second, listening(second, last_id=last_id) as take:
        assert [(each.event, each.id) for each in await take(1)] == [("reload", "50")]
        await second.publish({"n": 50})
        assert numbers(await take(1)) == [50]
        with pytest.raises(TooFarBehind):
            await anext(second.client.events(after=last_id))


async def test_a_reader_that_is_sent_little_keeps_its_place(site_chain, tmp_path):
    async with standing(site_chain, tmp_path) as first:
        client = Client(first.url)
        waiting = asyncio.create_task(anext(followed := client.events(types=["desk"], after=0)))
        async with listening(first, "types=desk") as take:
            await eventually(lambda: first.site.streams.open == 2)
            await first.publish(*numbered(0, BOOKMARK_EVERY))
            assert [(each.id, each.data) for each in await take(1)] == [(str(BOOKMARK_EVERY), "")]
        await first.database.write(events.prune, 1)
    async with client, aclosing(followed), standing(site_chain, tmp_path, port=client.url.port) as second:
        await second.publish(*lines(0, 1), type_="desk")
        assert (await waiting).data == lines(0, 1)[0]


async def test_the_client_does_not_wait_for_a_keeper_that_it_never_reached():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        async with Client(f"http://127.0.0.1:{deaf.getsockname()[1]}") as client:
            with pytest.raises(KeeperUnreachable):
                await anext(client.events())


@asynccontextmanager
async def not_reading(stand):
    with socket.socket() as raw:
        raw.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        raw.connect(("127.0.0.1", stand.client.url.port))
        raw.sendall(b"GET /events HTTP/1.1\r\nhost: localhost\r\n\r\n")
        await eventually(lambda: stand.site.streams.open)
        yield


async def flood(stand, take=None):
    """16 MB, which is more than a socket's buffers hold."""
    for start in range(0, 400, 20):
        await stand.publish(*numbered(start, start + 20, "x" * 40_000))
        if take:
            assert numbers(await take(20)) == list(range(start, start + 20))


async def test_a_stalled_reader_holds_up_nobody(start_stand):
    stand = await start_stand(stream_stall_s=3600)
    async with not_reading(stand), listening(stand) as take:
        await flood(stand, take)
        assert stand.site.streams.open == 2


async def test_a_stalled_reader_is_dropped(start_stand):
    stand = await start_stand(stream_stall_s=0.3)
    async with not_reading(stand):
        await flood(stand)
        await eventually(lambda: stand.site.streams.open == 0)


async def test_a_reader_that_pauses_catches_up_with_no_gap(stand):
    async with listening(stand) as take:
        await flood(stand)
        assert numbers(await take(400)) == list(range(400))
        await stand.publish({"n": 400})
        assert numbers(await take(1)) == [400]


async def test_text_cannot_forge_an_event(stand):
    text = "x\n\nevent: step\r\nid: 999\ndata: <script>alert(1)</script>\u2028\n\n"
    async with listening(stand) as take:
        await stand.publish({"text": text}, {"text": "next"})
        assert [(each.event, json.loads(each.data)["text"]) for each in await take(2)] == [
            ("trade", text),
            ("trade", "next"),
        ]


async def test_the_markets_news_is_streamed_but_for_screened_coins(stand):
    market, now = stand.keeper.market, stand.keeper.clock.now()
    market.apply(Launched(now, OTHER, now, symbol="PORN", name="x"))
    market.apply(Launched(now, ONE, now, symbol="kite", name="Paper Kite"))
    market.apply(Graduated(now, ONE))
    async with aclosing(stand.client.events(types=["market"], after=0)) as followed:
        news = [(await anext(followed)).data for _ in range(2)]
    assert [(each.news, each.ticker) for each in news] == [("launch", "KITE"), ("graduation", "KITE")]


async def test_the_client_gives_all_six_types_as_the_keeper_makes_them(stand):
    keeper, now, seen = stand.keeper, stand.keeper.clock.now(), {}
    keeper.market.apply(Launched(now, ONE, now, symbol="NEWS", name="News"))
    mint = await (user := await stand.user()).launch(**WITH_AGENT)
    await stand.fund(address((await user.client.wallet(mint)).address), SOL)
    await keeper.trading._check_balances()  # due only now and then
    floor = Floor(stand.database, tape(hot("HOT")))  # the same desk, on a market with a launch to call
    await floor.desks.restore()
    await floor.run(130)
    async with asyncio.timeout(60), aclosing(stand.client.events(after=0)) as followed:
        while len(seen) < 6:
            event = await anext(followed)
            seen.setdefault(event.type, event.data)
    assert (seen["desk"].text, seen["call"].launch.ticker, seen["trade"].lamports) == ("Hunting…", "HOT", SOL)
    assert (seen["market"].ticker, seen["decision"].record.index, seen["step"].status) == ("NEWS", 0, "spent")


async def test_streams_are_limited_in_all_and_open_requests_for_each_client(start_stand):
    stand = await start_stand(max_streams=2, open_per_client=1)
    proxied = {"x-forwarded-for": "192.0.2.7"}
    async with stand.http.stream("GET", "/events", headers=proxied):
        for path in ("/events", "/state"):
            assert (await stand.http.get(path, headers=proxied)).status_code == 429
        async with listening(stand):
            assert (await stand.http.get("/events")).status_code == 429
    await eventually(lambda: stand.site.streams.open == 0)
    assert (await stand.http.get("/state", headers=proxied)).status_code == 200


async def test_a_bad_filter_or_place_is_refused(stand):
    for query, last_id in (
        ("types=calls", "1"),
        ("types=call%0A", "1"),
        ("mint=<b>", "1"),
        ("", "x"),
        ("", "-1"),
    ):
        assert (
            await stand.http.get(f"/events?{query}", headers={"last-event-id": last_id})
        ).status_code == 400


async def test_the_server_stops_with_streams_open(site_chain, tmp_path, caplog):
    async with standing(site_chain, tmp_path) as stand:
        reader, writer = await asyncio.open_connection("127.0.0.1", stand.client.url.port)
        writer.write(b"GET /events HTTP/1.1\r\nhost: localhost\r\n\r\n")
        await reader.readuntil(b"retry")
    writer.close()
    assert stand.site.streams.open == 0
    assert "timeout" not in caplog.text
