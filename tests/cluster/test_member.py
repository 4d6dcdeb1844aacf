"""Leases on a virtual clock, with the test saying when each keeper renews."""

import asyncio
from contextlib import AsyncExitStack

import pytest

from tailkeeper.cluster.member import LEASE_S, Apart, Member
from tailkeeper.replay.clock import VirtualClock
from tailkeeper.store import coins, events, leases
from tailkeeper.store.backend import Unavailable
from tailkeeper.store.database import Database
from tailkeeper.store.leases import LEAD, LeaseLost
from tailkeeper_sdk.replies.coins import Coin

MINTS = [f"coin {number}" for number in range(6)]
ALL = {LEAD, *MINTS}


class Keeper:
    def __init__(self, member):
        self.member, self.running, self.starts = member, {}, 0

    async def duty(self, name, fenced):
        assert name not in self.running
        self.running[name], self.starts = fenced, self.starts + 1
        try:
            await asyncio.Future()
        finally:
            del self.running[name]

    async def renew(self):
        await self.member.renew(self.duty)
        await asyncio.sleep(0)


@pytest.fixture
def clock():
    return VirtualClock(1000)


@pytest.fixture
async def database():
    with Database.in_memory() as database:
        for mint in MINTS:
            await database.write(coins.add, Coin(mint, "name", "TICK", "dev", 1.0, script="script"))
        await database.write(coins.add, Coin("a desk only", "name", "TICK", "dev", 1.0))
        yield database


@pytest.fixture
async def three(database, clock):
    async with AsyncExitStack() as stack:
        yield [Keeper(await stack.enter_async_context(Member(database, clock))) for _ in range(3)]


async def settle(keepers):
    for keeper in keepers * 3:
        await keeper.renew()


async def test_coins_are_shared_evenly_and_then_stay_where_they_are(three):
    await settle(three)
    assert [len(keeper.running) for keeper in three] == [3, 2, 2]
    assert {name for keeper in three for name in keeper.running} == ALL
    assert {keeper.member.leader.id for keeper in three} == {three[0].member.id}
    starts = [keeper.starts for keeper in three]
    await settle(three)
    assert [keeper.starts for keeper in three] == starts


async def test_a_frozen_keeper_keeps_its_leases_for_their_life_and_then_can_write_nothing(
    three, clock, database
):
    frozen, other, _ = three
    await frozen.renew()
    stale = dict(frozen.running)
    await clock.sleep(LEASE_S - 0.1)
    await other.renew()
    assert not other.running
    await stale[LEAD].write(events.publish, "desk", None, 0, "in time")
    await clock.sleep(0.2)
    await other.renew()
    assert set(other.running) == set(frozen.running) == ALL
    assert not frozen.member.current
    for fenced in stale.values():
        with pytest.raises(LeaseLost):
            await fenced.write(events.publish, "desk", None, 0, "too late")
    assert [event.data for event in await database.read(events.after, 0, 10)] == ['"in time"']
    await frozen.renew()
    assert not frozen.running


async def test_a_lease_that_comes_back_does_not_revive_its_old_token(three, clock):
    first, second, _ = three
    await first.renew()
    stale = first.running[LEAD]
    for keeper in (second, first, first):
        await clock.sleep(LEASE_S + 1)
        await keeper.renew()
    await first.running[LEAD].write(events.kept)
    with pytest.raises(LeaseLost):
        await stale.write(events.kept)


async def test_a_write_of_unknown_fate_ends_the_lease_and_its_work_starts_anew(three):
    def cut_off(_):
        raise Unavailable

    await (keeper := three[0]).renew()
    before, heard = keeper.running[LEAD], []
    before.on_commit(lambda: heard.append(True))
    with pytest.raises(Unavailable):
        await before.write(cut_off)
    with pytest.raises(LeaseLost):
        await before.write(events.kept)
    await settle([keeper])
    assert keeper.starts == len(ALL) + 1
    await keeper.running[LEAD].write(events.kept)
    assert not heard, "the listeners of work that has ended are dropped"


async def test_a_keeper_that_cannot_renew_stops_when_its_time_is_up_and_later_resumes(
    three, clock, monkeypatch
):
    def down(*_):
        raise Unavailable

    await (keeper := three[0]).renew()
    with monkeypatch.context() as patch:
        patch.setattr(leases, "renew", down)
        for seconds, running in ((1, ALL), (LEASE_S, set())):
            await clock.sleep(seconds)
            with pytest.raises(Unavailable):
                await keeper.renew()
            await asyncio.sleep(0)
            assert set(keeper.running) == running
    await settle([keeper])
    assert set(keeper.running) == ALL


async def test_a_keeper_that_leaves_frees_its_leases_at_once(three, database, clock):
    async with Member(database, clock) as member:
        await (leaving := Keeper(member)).renew()
    await three[0].renew()
    assert (set(leaving.running), set(three[0].running)) == (set(), ALL)


async def test_a_keeper_on_another_folder_is_refused_until_the_others_are_gone(three, database, clock):
    await three[0].renew()
    async with Member(database, clock, is_near=lambda _: False) as member:
        with pytest.raises(Apart):
            await (stranger := Keeper(member)).renew()
        assert await database.read(leases.living, clock.now()) == [three[0].member.id]
        await member.join(stranger.duty)
        assert set(member.holding) == ALL
