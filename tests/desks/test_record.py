import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from sqlalchemy import select

from tailkeeper.desks.calibration import MAX_DELTA, MAX_PATTERN, calibrate, shifts
from tailkeeper.desks.follow import start
from tailkeeper.desks.learning import Learning
from tailkeeper.desks.patterns import Observation, Totals
from tailkeeper.desks.rates import Tally, describe, wilson
from tailkeeper.desks.record import build_record
from tailkeeper.desks.settings import DeskSettings
from tailkeeper.store.desks import tracks
from tailkeeper_sdk.replies.market import Sighting, Tag
from tests.desks.floor import T0, floor_with_desk, hot, moved, priced, reserves, tape

OPEN = start(DeskSettings.model_construct().follow_rules, reserves(60), 0)


def sighting(*keys, hour=0, progress=0.6, score=62):
    tags = tuple(Tag(key, key, key, 0, False) for key in keys)
    return Sighting("mint", "T", hour * 3_600, score, score, tags, (), 1, progress, False)


def totals_of(*groups):
    totals = Totals()
    for seen, origin, hits, count in groups:
        for hit in [True] * hits + [False] * (count - hits):
            track = replace(OPEN, hit_at=1 if hit else None, outcome="hit" if hit else "miss")
            totals.count(Observation(seen, origin, True, track))
    return totals


def record_of(totals, calibrating=True):
    return build_record(totals, [], now=0, days=7, calibrating=calibrating)


def test_wilson_intervals_are_the_published_ones():
    assert [wilson(0, 10), wilson(5, 10), wilson(81, 263)] == [
        (0, 0.2775),
        (0.2366, 0.7634),
        (0.2553, 0.3662),
    ]


@pytest.mark.parametrize(("count", "student"), [(2, 12.706), (7, 2.447), (31, 2.042)])
def test_the_interval_of_a_return_widens_for_few_trades(count, student):
    returns = [100 * (trade % 3) for trade in range(count)]
    tally = Tally(trades=count, return_sum=sum(returns), return_squares=sum(r * r for r in returns))
    low, high = tally.rate().return_interval
    assert (high - low) / 2 == pytest.approx(student * statistics.stdev(returns) / count**0.5 / 1e4, rel=0.03)


def test_no_rate_is_claimed_without_a_count():
    assert describe(Tally(voids=3).rate()) == "none decided yet"
    assert describe(Tally(5, 5, trades=1, return_sum=-310).rate()) == (
        "50% hit (5 of 10; 24% to 76%), -3.1% a trade after costs"
    )


def test_a_pattern_needs_eight_observations_and_is_shrunk_toward_the_base_rate():
    groups = (sighting("seven"), 7, 7), (sighting("eight"), 8, 8), (sighting("dull"), 5, 85)
    totals = totals_of(*((seen, "screen", hits, count) for seen, hits, count in groups))
    moves = {shift.name: shift for shift in shifts(totals) if shift.group == "tag"}
    assert moves.keys() == {"eight", "dull"}
    assert moves["eight"].lift == pytest.approx((8 + 12 * 0.2) / 20 - 0.2)
    ranked = calibrate([sighting("dull", score=65), sighting("eight")], record_of(totals).calibration)
    assert [(each.base, each.score, each.notes) for each in ranked] == [
        (62, 70, ("+8 eight (100% of 8)",)),
        (65, 62, ("-3 dull (6% of 85)",)),
    ]


@given(st.integers(0, 60), st.integers(0, 60), st.integers(0, 100))
def test_calibration_stays_within_its_caps(hits, others, score):
    seen = sighting(*"abcde", hour=3, progress=0.1, score=score)
    in_force = shifts(totals_of((seen, "screen", hits, 60), (sighting(), "under_bar", others, 60)))
    [after] = calibrate([seen], in_force)
    assert all(abs(shift.points) <= MAX_PATTERN for shift in in_force)
    assert max(0, score - MAX_DELTA) <= after.score <= min(100, score + MAX_DELTA)


def test_the_thinkers_are_also_compared_on_one_mix_of_hours():
    easy, hard = sighting(hour=1), sighting(hour=2)
    calls = (easy, "model", 18, 30), (hard, "model", 1, 10), (easy, "screen", 7, 10), (hard, "screen", 6, 30)
    insights = record_of(totals_of(*calls, (sighting(hour=5), "screen", 0, 4))).insights
    assert insights.by_thinker["model"].hit_rate > insights.by_thinker["screen"].hit_rate
    assert (insights.same_hours.hours, insights.same_hours.model, insights.same_hours.screen) == (
        2,
        0.35,
        0.45,
    )


@pytest.mark.parametrize(("calibrating", "note"), [(True, "already include"), (False, "do not include")])
def test_the_prompts_lines_name_three_patterns_each_way(calibrating, note):
    record = record_of(totals_of(*((sighting(f"t{n}"), "screen", n, 10) for n in range(9))), calibrating)
    assert record.lines[3:5] == [
        "- Hit more often: t8 (80% of 10); t7 (70% of 10); t6 (60% of 10).",
        "- Hit less often: t0 (0% of 10); t1 (10% of 10); t2 (20% of 10).",
    ]
    assert note in record.lines[5]
    assert bool(record.calibration) == calibrating


async def followed(database):
    return await database.read(lambda db: db.execute(select(tracks.c.mint, tracks.c.origin)).all())


async def test_each_look_quietly_follows_two_skips_up_to_twenty_four_and_none_twice(database):
    floor = await floor_with_desk(database, tape(*(hot(f"C{n}", sol=31 + n / 10) for n in range(40))))
    await floor.run(60)
    assert await followed(database) == [("C39", "under_bar"), ("C38", "under_bar")]
    await floor.run(1_100)
    assert len(dict(await followed(database))) == len(await followed(database)) == 24
    assert [line.kind for line in await floor.log()] == ["hunting", "quiet"]


async def test_skips_can_be_turned_off(database):
    floor = await floor_with_desk(database, hot("AAA", sol=35), hunt_follow_skips=False)
    await floor.run(200)
    assert await followed(database) == []


@pytest.mark.on_both_databases
async def test_running_totals_equal_a_recount_as_the_record_ages_and_old_skips_are_pruned(database):
    runs = [[*hot(f"C{n}", 240 * n), moved(f"C{n}", 240 * n + 150, n % 3 / 2)] for n in range(40)]
    settings = {"record_days": 0.05, "call_window_min": 3}
    floor = await floor_with_desk(database, tape(*runs, priced("C0", 20_000, 30)), **settings)
    for until in range(1_200, 15_000, 1_200):
        await floor.run(until)
        fresh = Learning(database, DeskSettings(**settings), None)
        await fresh.refresh(T0 + until)
        assert floor.desks.record == fresh.record
        assert bool(fresh.record.insights.skips.decided) == (until < 14_000)
    await floor.run(22_000)
    assert {origin for _, origin in await followed(database)} == {"screen"}


async def test_what_the_record_learns_shows_on_the_next_call(database):
    winners = [[*hot(f"W{n}", 240 * n), moved(f"W{n}", 240 * n + 150, 0.6)] for n in range(16)]
    losers = [hot(f"L{n}", 240 * n, sol=31) for n in range(16)]
    floor = await floor_with_desk(database, tape(*winners, *losers), call_window_min=3, call_max_per_hour=60)
    await floor.run(3_730)
    last = (await floor.calls())[-1].launch
    assert last.score > last.base
    assert any("70-100% of the curve (100% of" in note for note in last.notes)
    assert last.notes[0] in [line for line in await floor.log() if line.kind == "call"][-1].text
