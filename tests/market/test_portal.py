import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from solders.pubkey import Pubkey

from tailkeeper.market.portal import follow_portal, parse_frame
from tailkeeper_sdk.pump.addresses import curve_address
from tailkeeper_sdk.tape import Launched
from tests.market.fakes import T0, new_mint, recorded_frames, running, socket_server
from tests.wire import eventually

JUNK = ["", "not json", "[]", "[" * 50_000, b"\xff\xfe", '{"txType":"create","mint":"x","pool":"pump"}']
CREATE = {
    "txType": "create",
    "pool": "pump",
    "mint": new_mint(),
    "name": "A",
    "symbol": "A",
    "solAmount": 0.1,
}


def test_a_create_frame_gives_the_creator_and_the_launch_buy():
    frame = CREATE | {"traderPublicKey": (creator := new_mint()), "is_mayhem_mode": True, "new": 1}
    expected = Launched(T0, CREATE["mint"], T0, "A", "A", "", creator, 100_000_000, True)
    assert parse_frame(json.dumps(frame).encode(), T0) == expected


@given(
    st.sampled_from([*CREATE, "traderPublicKey", "uri", "is_mayhem_mode"]),
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.lists(st.integers()),
)
def test_any_value_in_any_field_gives_a_sound_launch_or_a_reason(field, value):
    event = parse_frame(json.dumps(CREATE | {field: value}).encode(), T0)
    assert isinstance(event, str) or (event.mint == CREATE["mint"] and (event.launch_buy or 0) >= 0)


async def test_the_curve_is_derived_from_the_mint_whatever_the_frame_says(world, recorded):
    for raw in recorded_frames(recorded, "pumpportal_frames.jsonl"):
        frame = json.loads(raw)
        if "name" in frame and frame.get("bondingCurveKey", "").startswith("BwWK17cb"):
            world.market.apply(parse_frame(raw.encode(), T0))
    await world.poll()
    derived = [str(curve_address(Pubkey.from_string(launch.mint))) for launch in world.market.young()]
    assert len(derived) == 17
    assert world.node.asked("getMultipleAccounts") == [derived]


async def test_recorded_frames_count_once_through_drops_stalls_and_junk(world, recorded):
    frames, asked, news = recorded_frames(recorded, "pumpportal_frames.jsonl"), [], []
    market = world.market
    market.on_news.append(lambda kind, launch: news.append((kind, launch.mint)))

    def script(sent, *, drop=False):
        async def play(socket):
            asked.append([json.loads(await socket.recv())["method"] for _ in range(2)])
            for frame in sent:
                await socket.send(frame)
            if drop:
                await socket.close(1011)

        return play

    last = json.dumps(CREATE)
    scripts = script(frames[:80], drop=True), script([*JUNK, *frames[40:120]]), script([*frames, last])
    async with (
        socket_server(*scripts) as url,
        running(follow_portal(url, market, world.clock, lambda: None, silence_s=1)),
    ):
        await eventually(lambda: market.get(CREATE["mint"]))
        assert market.summary(T0).feed_connected
    summary = market.summary(T0)
    assert asked == [["subscribeNewToken", "subscribeMigration"]] * 3
    assert (summary.launches, summary.graduations, summary.screened) == (187 + 1, 2, 4)
    assert len(news) == len(set(news)) == 188 - 4 + 2
    assert summary.dropped["malformed"] == len(JUNK)
    assert summary.dropped["not the coin's mint"] >= 10
    assert not summary.feed_connected


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"pool": "bonk"}, "another launchpad"),
        ({"name": None, "symbol": None}, "not the coin's mint"),
        ({"txType": "buy"}, "not a launch"),
    ],
)
def test_frames_that_are_no_pump_launch_are_dropped_with_a_reason(change, reason):
    assert parse_frame(json.dumps(CREATE | change).encode(), T0) == reason
