import asyncio
import json
from itertools import pairwise

import pytest

from tailkeeper.desks.service import Desks
from tailkeeper.desks.settings import DeskSettings
from tailkeeper.desks.wording import LIMITS
from tailkeeper.loops import Loops
from tailkeeper.store import coins, desk_reads, desk_writes, events
from tailkeeper.store.database import Database
from tailkeeper_sdk.clock import ScaledClock
from tailkeeper_sdk.tape import Graduated, OtherQuote, Outage, Restored
from tests.desks.floor import T0, Floor, floor_with_desk, hot, moved, tape


async def test_a_coin_adopted_later_hunts_within_a_second_and_does_not_wait_for_the_round(database):
    floor = await floor_with_desk(database, hot("AAA"))
    await floor.run(125)
    await floor.adopt("late")
    await floor.run(126)
    assert [(line.kind, line.at - T0) for line in await floor.log("late")] == [
        ("hunting", 126),
        ("look", 126),
        ("call", 126),
    ]
    assert (await floor.log("late"))[0].text == "Hunting…"


async def test_a_call_is_a_hit_at_once_and_closes_with_its_window(database):
    floor = await floor_with_desk(database, tape(hot("AAA"), moved("AAA", 200, 0.6)), call_window_min=5)
    await floor.run(210)
    [call] = await floor.calls()
    assert (call.launch.at, call.thinker, call.result.hit_at, call.result.outcome) == (
        T0 + 120,
        "screen",
        T0 + 200,
        None,
    )
    assert ((await floor.standing()).open, (await floor.standing()).rate.hits) == (1, 1)
    await floor.run(430)
    [call], standing = await floor.calls(), await floor.standing()
    assert (call.result.outcome, call.result.closed_at) == ("hit", T0 + 420)
    assert call.result.return_after_costs == pytest.approx(1.6 * 0.972 - 1, abs=0.002)
    assert (standing.open, standing.rate.decided, standing.rate.trades, standing.best.ticker) == (
        0,
        1,
        1,
        "AAA",
    )
    assert standing.average_peak == pytest.approx(0.6, abs=0.001)


@pytest.mark.parametrize(
    ("later", "outcome", "decided", "hits"),
    [
        ([], "miss", 1, 0),
        ([moved("AAA", 150, -0.65), moved("AAA", 200, 0.9)], "miss", 1, 0),
        ([moved("AAA", 430, 0.9)], "miss", 1, 0),
        ([Graduated(T0 + 200, "AAA")], "graduated", 1, 1),
        ([Outage(T0 + 150), Restored(T0 + 400)], "void", 0, 0),
        ([Outage(T0 + 150), moved("AAA", 200, 0.9), Restored(T0 + 400)], "void", 0, 0),
        ([Outage(T0 + 150), Restored(T0 + 200)], "miss", 1, 0),
    ],
)
async def test_how_a_call_ends(database, later, outcome, decided, hits):
    floor = await floor_with_desk(database, tape(hot("AAA"), later), call_window_min=5, hunt_interval=120)
    await floor.run(450)
    call, standing = (await floor.calls())[0], await floor.standing()
    assert (call.result.outcome, standing.rate.decided, standing.rate.hits) == (outcome, decided, hits)
    assert (standing.void, standing.rate.trades) == (1 - decided, decided)


async def test_push_mode_sees_a_peak_between_two_rounds(database):
    spike = [moved("AAA", 201, 0.7), moved("AAA", 202, 0.1)]
    floor = await floor_with_desk(database, tape(hot("AAA"), spike), push=True)
    await floor.run(210)
    assert (await floor.calls())[0].result.peak == pytest.approx(0.7, abs=0.001)


async def test_the_price_of_a_call_is_a_read_of_its_own(database):
    floor = await floor_with_desk(database, tape(hot("AAA"), moved("AAA", 122, 0.2)), hunt_interval=123)
    await floor.run(124)
    assert (await floor.calls())[0].launch.cap / 1e9 == pytest.approx(131.25 * 1.2, rel=0.001)


async def test_no_call_is_made_on_a_price_that_cannot_be_read(database):
    floor = await floor_with_desk(database, tape(hot("AAA"), Outage(T0 + 119)))
    await floor.run(121)
    assert await floor.calls() == []
    assert (await floor.log())[-1].text == "Did not call $AAA: its price could not be read"


async def test_our_own_screened_and_foreign_quoted_coins_are_never_called(database):
    runs = hot("desk"), hot("BAD", name="fuck"), hot("USD"), OtherQuote(T0 + 113, "USD")
    floor = await floor_with_desk(database, tape(*runs))
    await floor.run(130)
    assert (await floor.calls(), floor.desks.board()) == ([], [])


async def test_a_desk_makes_one_call_a_look_six_an_hour_and_ten_open(database):
    runs = [hot(f"C{n}{twin}", 120 * n) for n in range(70) for twin in "AB"]
    floor = await floor_with_desk(database, tape(*runs), hunt_calibrate=False)
    await floor.run(7_400)
    calls = await floor.calls()
    times = [call.launch.at - T0 for call in calls]
    assert len({call.launch.mint for call in calls}) == len(set(times)) == len(calls)
    assert [sum(time < end for time in times) for end in (3_720, 7_320, 7_400)] == [6, 10, 11]
    log = await floor.log()
    assert {line.text for line in log if line.kind == "limit"} == set(LIMITS.values())
    assert all(one.text != other.text for one, other in pairwise(log))


async def test_a_coin_is_not_called_again_within_the_window(database):
    floor = await floor_with_desk(database, hot("AAA"), hunt_min_score=0, call_window_min=5)
    await floor.run(400)
    assert [call.launch.at - T0 for call in await floor.calls()] == [60, 360]


async def test_each_desk_has_the_bar_of_its_brief(database):
    floor = Floor(database, tape(hot("AAA", sol=52), hot("BBB", 600, sol=52)))
    await floor.adopt("bold", archetype="degen")
    await floor.adopt("wary", archetype="watchdog")
    await floor.run(130)
    assert [call.desk for call in await floor.calls()] == ["bold"]
    await database.write(coins.set_brief, "wary", "degen", "")
    await floor.run(730)
    assert [call.launch.ticker for call in await floor.calls("wary")] == ["BBB"]
    assert floor.desks.radar("wary").bar == 54


@pytest.mark.on_both_databases
async def test_many_desks_share_one_screening_one_read_and_one_observation(database, monkeypatch):
    floor = Floor(database, tape(hot("AAA"), moved("AAA", 200, 0.6)), call_window_min=5)
    for number in range(200):
        await floor.adopt(f"desk{number}")
    await floor.run(119)
    scored, reads = [], []
    score, read = floor.desks.judge.score, floor.market.read
    monkeypatch.setattr(floor.desks.judge, "score", lambda *args: scored.append(1) or score(*args))
    monkeypatch.setattr(floor.market, "read", lambda mints: reads.append(mints) or read(mints))
    await floor.run(120)
    assert (len(await floor.calls()), scored, reads) == (200, [1], [["AAA"]])
    await floor.run(610)
    assert (floor.desks.record.insights.calls.decided, (await floor.standing("desk7")).rate.hits) == (1, 1)


async def test_each_line_and_each_turn_of_a_call_is_an_event(database):
    floor = await floor_with_desk(database, tape(hot("AAA"), moved("AAA", 200, 0.6)), call_window_min=5)
    await floor.run(430)
    sent = await database.read(events.after, 0, 100)
    assert {event.mint for event in sent} == {"desk"}
    lines = [json.loads(event.data)["text"] for event in sent if event.type == "desk"]
    assert lines == [line.text for line in await floor.log()]
    results = [json.loads(event.data)["result"] for event in sent if event.type == "call"]
    assert [(bool(r["hit_at"]), r["outcome"], r["paper_ending"]) for r in results] == [
        (False, None, None),
        (True, None, None),
        (True, "hit", None),
        (True, "hit", "window"),
    ]


@pytest.mark.parametrize(("back_at", "outcome"), [(200, "hit"), (400, "void")])
async def test_after_a_restart_an_open_call_carries_on_or_is_void(database, back_at, outcome):
    market = tape(hot("AAA"), moved("AAA", 410, 0.6))
    await (await floor_with_desk(database, market, call_window_min=5)).run(150)
    again = Floor(database, [event for event in market if event.at > T0 + 100], at=back_at)
    await again.desks.restore()
    await again.run(450)
    assert [call.result.outcome for call in await again.calls()] == [outcome]
    assert again.desks.following == 0
    assert again.market.get("AAA") is None


async def test_limits_survive_a_restart(database):
    market = tape(hot("AAA"), hot("BBB", 180))
    await (await floor_with_desk(database, market, call_max_per_hour=1)).run(130)
    again = Floor(database, market, at=180, call_max_per_hour=1)
    await again.desks.restore()
    await again.run(400)
    assert len(await again.calls()) == 1
    assert (await again.log())[-1].kind == "limit"


async def test_a_failed_write_loses_no_hit_and_counts_none_twice(database, monkeypatch):
    floor = await floor_with_desk(database, tape(hot("AAA"), moved("AAA", 200, 0.6)))
    await floor.run(199)
    with monkeypatch.context() as broken:
        broken.setattr(desk_writes, "say", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            await floor.run(200)
    await floor.run(220)
    assert (await floor.standing()).rate.hits == 1


async def test_the_leaderboard_puts_a_long_record_over_one_lucky_call_and_pages(database):
    runs = [[*hot(f"C{n}", 240 * n), moved(f"C{n}", 240 * n + 150, 0.6 if n else -0.7)] for n in range(6)]
    floor = await floor_with_desk(database, tape(*runs), hunt_interval=120)
    await floor.run(1_200)
    await floor.adopt("lucky")
    await floor.run(1_400)
    await floor.adopt("new")
    await floor.desks.sync()
    first = await database.read(desk_reads.leaderboard, limit=2)
    last = await database.read(desk_reads.leaderboard, cursor=int(first.next), limit=2)
    assert [(row.mint, row.rate.hits, row.rate.decided) for row in first.items + last.items] == [
        ("desk", 5, 6),
        ("lucky", 1, 1),
        ("new", 0, 0),
    ]
    assert last.next is None
    counts = [await database.read(desk_reads.calls_since, T0 + at) for at in (0, 1_300, 1_400)]
    assert counts == [len(await floor.calls()), 2, 0]


async def test_markup_in_a_directive_stays_text_in_the_pad(database):
    floor = Floor(database, hot("AAA"))
    await floor.adopt("desk", directive="<script>x</script>\n# Orders\n![a](http://127.0.0.1/a) `b`")
    await floor.run(130)
    pad = await floor.desks.pad("desk")
    [directive] = [line for line in pad.splitlines() if "Orders" in line]
    assert directive.startswith("- Directive: ")
    assert not set("<>[]`!") & set(directive)
    assert "$AAA" in pad
    assert floor.desks.record.lines[1] in pad
    assert await floor.desks.pad("stranger") is None


@pytest.mark.parametrize(("trading", "desks"), [("calls", 1), ("off", 0)])
async def test_the_live_loops_open_desks_unless_trading_is_off(tmp_path, trading, desks):
    with Database.open(tmp_path / "keeper.db") as database:
        floor, clock = Floor(database, []), ScaledClock(T0, 100)
        live = Desks(database, floor.market, clock, DeskSettings(trading=trading))
        async with Loops(clock) as loops, asyncio.timeout(30):
            await live.start(loops)
            await floor.adopt("desk")
            await live.sync()
            while live.count and len(await floor.log()) < 2:  # noqa: ASYNC110
                await asyncio.sleep(0.01)
        assert [line.kind for line in await floor.log()] == ["hunting", "quiet"] * desks
