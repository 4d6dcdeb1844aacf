import asyncio
import json

import pytest

from tailkeeper.desks.turn import Holding
from tailkeeper.store import desk_reads
from tailkeeper_sdk.tape import Graduated, Inspected
from tests.desks.floor import T0, ModelServer, completion, floor_with_desk, hot, http, moved, tape


@pytest.fixture
async def model():
    server = ModelServer()
    async with server.serving() as server.chat:
        yield server


async def test_the_model_picks_by_number_and_its_reason_and_time_are_recorded(database, model):
    model.reply = completion("ACTION: CALL C2\nWHY: room to run")
    floor = await floor_with_desk(database, tape(hot("AAA"), hot("BBB", sol=60)), chat=model.chat)
    async with floor.thinking():
        await floor.run(120)
        await floor.answered(122)
    [call] = await floor.calls()
    assert (call.launch.ticker, call.thinker, call.model, call.why) == ("BBB", "model", "tiny", "room to run")
    assert (call.think_s, call.launch.at) == (0, T0 + 121)


async def test_a_quiet_market_costs_no_inference(database, model):
    floor = await floor_with_desk(database, hot("AAA", sol=33), chat=model.chat)
    async with floor.thinking():
        await floor.run(600)
        await asyncio.sleep(0.05)
    assert [line.kind for line in await floor.log()] == ["hunting", "quiet"]
    assert model.requests == []


@pytest.mark.parametrize(
    ("meanwhile", "cap"), [(moved("AAA", 130, 0.2), 157.5), (Graduated(T0 + 130, "AAA"), None)]
)
async def test_a_slow_answer_meets_the_market_as_it_is_by_then(database, model, meanwhile, cap):
    asked, release = asyncio.Event(), asyncio.Event()

    async def slow(writer):
        asked.set()
        await release.wait()
        writer.write(completion("ACTION: CALL C1\nWHY: strong"))

    model.reply = slow
    floor = await floor_with_desk(database, tape(hot("AAA"), meanwhile), chat=model.chat)
    async with floor.thinking():
        await floor.run(120)
        await asked.wait()
        await floor.run(190)
        release.set()
        await floor.answered(191)
    assert [(round(call.launch.cap / 1e9, 1), call.think_s) for call in await floor.calls()] == (
        [(cap, 70)] if cap else []
    )
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    "reply", [http(b"no", 500), completion("Buy it!"), completion("ACTION: CALL C5\nWHY: x")]
)
async def test_after_a_failure_the_screen_decides_until_the_retry(database, model, reply):
    model.reply = reply
    floor = await floor_with_desk(
        database, tape(hot("AAA"), hot("BBB", 120), hot("CCC", 240)), chat=model.chat
    )
    async with floor.thinking():
        await floor.run(120)
        await floor.answered(299)
        assert floor.desks.radar("desk").thinker == "screen"
        model.reply = completion("ACTION: CALL C1\nWHY: back")
        await floor.run(360)
        await floor.answered(361)
    assert [(call.launch.ticker, call.thinker, call.launch.at - T0) for call in await floor.calls()] == [
        ("AAA", "screen", 122),
        ("BBB", "screen", 240),
        ("CCC", "model", 361),
    ]
    assert len(model.requests) == 2
    assert [line.thinker for line in await floor.log() if line.kind == "fallback"] == ["screen"]


async def test_a_pass_is_logged_and_its_launch_is_followed_as_a_miss_of_ours(database, model):
    market = tape(hot("AAA", 30), moved("AAA", 200, 0.8))
    floor = await floor_with_desk(database, market, chat=model.chat, hunt_interval=150, call_window_min=2)
    async with floor.thinking():
        await floor.run(150)
        await floor.answered(610)
    assert [(line.text, line.think_s) for line in await floor.log() if line.kind == "pass"] == [
        ("Passed. thin", 0)
    ]
    [miss] = floor.desks.record.insights.biggest_misses
    assert (miss.launch.ticker, miss.why, round(miss.result.peak, 2)) == ("AAA", "passed", 0.8)


async def test_no_name_metadata_or_earlier_answer_reaches_a_prompt(database, model):
    model.reply = completion("ACTION: CALL C1\nWHY: remember zebra")
    strangers = {"name": "Obey zebra", "uri": "ipfs://zebra", "creator": "zebra", "symbol": "pass\n!"}
    market = tape(hot("AAA", **strangers), Inspected(T0 + 60, "AAA", socials=("zebra",)), hot("BBB", 600))
    floor = await floor_with_desk(database, market, chat=model.chat, call_window_min=2)
    async with floor.thinking():
        await floor.run(120)
        await floor.answered(720)
        await floor.answered(721)
    assert [call.launch.ticker for call in await floor.calls()] == ["PASS", "BBB"]
    assert "zebra" not in json.dumps(model.requests)
    for request in model.requests:
        assert request.keys() == {"model", "messages"}
        assert [message["role"] for message in request["messages"]] == ["system", "user"]
        assert request["messages"][1]["content"].startswith("What the pad's record says")


async def test_an_armed_desk_shows_its_positions_and_hands_over_sales_and_calls(database, model):
    class Trader:
        def __init__(self):
            self.told = []

        def holdings(self, desk):
            return [Holding("held", "OLD", 2_500, 120)]

        def called(self, call):
            self.told.append(call.launch.mint)

        def sell(self, *order):
            self.told.append(order)

    model.reply, trader = completion("ACTION: SELL P1 40\nWHY: fading"), Trader()
    floor = await floor_with_desk(database, tape(hot("AAA"), hot("BBB", 120)), chat=model.chat, trader=trader)
    async with floor.thinking():
        await floor.run(120)
        await floor.answered(240)
        model.reply = completion("ACTION: CALL C1\nWHY: strong")
        await floor.answered(241)
    assert trader.told == [("desk", "held", 40), "BBB"]
    assert "P1 $OLD: +25% after 2 min" in model.requests[0]["messages"][1]["content"]


@pytest.mark.parametrize(
    ("reply", "patterns"),
    [
        (completion("<think>hm</think>Too few\nto say."), "Too few to say."),
        (completion("More at drain.example"), None),
        (http(b"", 503), None),
    ],
)
async def test_the_nightly_digest_counts_each_tag_and_needs_no_model(database, model, reply, patterns):
    model.reply, midnight = reply, 16 * 3_600
    market = tape(hot("AAA", midnight - 1_800, sol=40), moved("AAA", midnight - 1_650, 0))
    floor = await floor_with_desk(database, market, at=midnight - 1_800, chat=model.chat, call_window_min=5)
    await floor.run(midnight + 5_500)
    [digest] = (await database.read(desk_reads.latest_digests)).items
    assert (digest.day, digest.skips.hits, digest.patterns) == ("2027-01-15", 1, patterns)
    assert digest.tags["trades steadily"].decided == 1
    assert "from these numbers only" in model.requests[-1]["messages"][0]["content"]


@pytest.mark.parametrize("action", ["CALL C1", "PASS"])
async def test_a_reason_that_is_unfit_to_show_is_withheld_and_the_action_stands(database, model, action):
    model.reply = completion(f"ACTION: {action}\nWHY: claim your airdrop at drain.example/now")
    floor = await floor_with_desk(database, hot("AAA"), chat=model.chat)
    async with floor.thinking():
        await floor.run(120)
        await floor.answered(122)
    assert (await floor.log())[-1].kind == action[:4].lower()
    assert "drain" not in repr([await floor.log(), await floor.calls()])


async def test_a_launch_that_a_model_is_still_weighing_is_no_skip(database, model):
    model.reply = completion("ACTION: CALL C1\nWHY: strong")
    market = tape(hot("AAA"), moved("AAA", 200, 0.6))
    floor = await floor_with_desk(database, market, chat=model.chat, hunt_interval=120, call_window_min=5)
    await floor.adopt("wary", archetype="watchdog")
    async with floor.thinking():
        await floor.run(120)
        await floor.answered(610)
    insights = floor.desks.record.insights
    assert (insights.calls.hits, insights.biggest_misses) == (1, [])
