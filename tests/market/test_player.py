from contextlib import nullcontext

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tailkeeper.market.player import TapePlayer
from tailkeeper.market.recorder import Recorder
from tailkeeper.market.settings import MarketSettings
from tailkeeper_sdk.rpc import RpcError
from tailkeeper_sdk.tape import Inspected, Launched, Outage, Restored, TapeWriter, open_tape
from tests.market.fakes import SOL, T0, Clock, curve_bytes, priced, traded

LAUNCH = Launched(T0, "A", T0, "A", mayhem=False, streamed=True)
MODES = pytest.mark.parametrize("push", [False, True], ids=["poll", "push"])


def player_for(events, **settings):
    clock = Clock()
    player = TapePlayer(events, MarketSettings(**settings), clock)

    def go(second):
        clock.time = T0 + second
        player.advance()
        return player.market.get("A")

    return player, go


async def test_in_polling_a_price_is_seen_only_when_it_is_read():
    player, go = player_for(
        [LAUNCH, traded(T0 + 1, "A", 90), traded(T0 + 2, "A", 40), traded(T0 + 9, "A", 50)]
    )
    assert go(7).reserves is None
    launch = go(10)
    assert (launch.reserves.sol, launch.peak_cap, launch.traders) == (40 * SOL, launch.market_cap, None)
    assert (await player.market.read(["A"]))["A"].reserves.sol == 50 * SOL


def test_in_push_every_trade_is_seen_at_once():
    _, go = player_for([LAUNCH, traded(T0 + 1, "A", 90), traded(T0 + 2, "A", 40, "v")], market_push=True)
    launch = go(2)
    assert (launch.reserves.sol, round(launch.peak_cap / SOL), launch.traders) == (40 * SOL, 252, 2)


@MODES
async def test_the_end_of_a_path_is_quiet_and_an_outage_is_not(push):
    events = [LAUNCH, priced(T0 + 1, "A", 40), Outage(T0 + 300), Restored(T0 + 400)]
    player, go = player_for(events, market_push=push)
    assert go(299).net_sol(T0 + 299, 280) == 0
    assert not go(390).is_fresh(T0 + 390)
    assert await player.market.read(["A"]) == {}
    assert go(420).is_fresh(T0 + 420)
    assert go(420).net_sol(T0 + 420, 60) is None


@pytest.mark.parametrize(("enrich", "share"), [(True, 0.1), (False, None)])
def test_the_closer_look_can_be_turned_off(enrich, share):
    _, go = player_for([LAUNCH, Inspected(T0 + 1, "A", dev_holds=0.1)], hunt_enrich=enrich)
    assert go(2).dev_holds == share


@MODES
@given(
    moves=st.dictionaries(st.integers(1, 200), st.integers(30, 110), min_size=1),
    stops=st.lists(st.integers(0, 100)),
)
def test_what_is_seen_depends_neither_on_the_future_nor_on_the_steps(push, moves, stops):
    events = [LAUNCH, *(priced(T0 + second, "A", sol) for second, sol in sorted(moves.items()))]
    _, whole = player_for(events, market_push=push)
    _, cut = player_for([event for event in events if event.at <= T0 + 100], market_push=push)
    for second in sorted(stops):
        whole(second)
    a, b = whole(100), cut(100)
    assert (a.history.samples, a.peak_cap, a.read_at) == (b.history.samples, b.peak_cap, b.read_at)


async def test_a_recording_replays_as_it_was_seen_with_its_outage(world, tmp_path):
    with TapeWriter(tmp_path / "t", T0) as tape:
        recorder = Recorder(world.market, tape, T0, follow_s=3_600)
        live = world.launch(symbol="dog", creator="dev")
        for step in range(40):
            world.node.put_curve(live.mint, curve_bytes(31 + step))
            world.node.faults = {"getMultipleAccounts": {"code": -32005}} if 10 <= step < 25 else {}
            with pytest.raises(RpcError) if world.node.faults else nullcontext():
                await world.poll()
            recorder.tick(world.clock.time)
    player, go = player_for(open_tape(tmp_path / "t"))
    go(200)
    replayed = player.market.get(live.mint)
    assert not replayed.is_fresh(T0 + 200)
    go(320)
    assert replayed.history.samples == live.history.samples
    assert (replayed.ticker, replayed.creator, replayed.history.samples[0].at) == ("DOG", "dev", T0 + 208)


async def test_a_recording_follows_a_coin_while_it_trades_and_marks_a_sleep_as_an_outage(world, tmp_path):
    with TapeWriter(tmp_path / "t", T0) as tape:
        recorder = Recorder(world.market, tape, T0, follow_s=3_600)
        busy, quiet = world.launch(), world.launch()
        for step in range(50):
            world.node.put_curve(busy.mint, curve_bytes(31 + step))
            await world.poll(after=30)
            recorder.tick(world.clock.time)
        assert (world.market.get(busy.mint), world.market.get(quiet.mint)) == (busy, None)
        await world.poll(after=3_000)
        recorder.tick(world.clock.time)
        assert world.market.get(busy.mint) is None
    assert list(open_tape(tmp_path / "t"))[-2:] == [Outage(T0 + 1_500), Restored(T0 + 4_500)]
