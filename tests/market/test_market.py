import json
from base64 import b64decode

import pytest

from tailkeeper.market.curves import curve_events
from tailkeeper.market.launch import completed
from tailkeeper.market.lineage import DAY_S
from tailkeeper_sdk.pump.addresses import PUMP_PROGRAM
from tailkeeper_sdk.rpc import Account, NodeBehind, RpcError
from tailkeeper_sdk.tape import Graduated, Launched, Priced
from tests.market.fakes import SOL, T0, curve_bytes, new_mint

MIGRATED = curve_bytes(31)[:8] + bytes(32) + (10**15).to_bytes(8, "little") + b"\1"


async def test_a_coin_announced_before_the_rpc_has_its_curve_is_unknown_until_read(world):
    launch = world.launch(sol=None)
    await world.poll()
    assert launch.market_cap is launch.sol_quoted is launch.read_at is None
    assert await world.market.read([launch.mint]) == {}
    world.node.put_curve(launch.mint, curve_bytes(30))
    assert await world.market.read([launch.mint]) == {launch.mint: launch}
    assert launch.market_cap == 27_958_993_476


async def test_a_curve_in_another_quote_has_no_price_and_is_read_no_more(world):
    launch = world.launch(launch_buy=SOL)
    world.node.put_curve(launch.mint, curve_bytes(40, quote=b"\7" * 32))
    await world.poll()
    await world.poll()
    assert (launch.sol_quoted, launch.market_cap, launch.launch_buy) == (False, None, None)
    assert len(world.node.calls) == 1


@pytest.mark.parametrize("size", [49, 81, 115, 151, 400])
async def test_a_curve_of_any_length_is_read(world, size):
    launch = world.launch()
    world.node.put_curve(launch.mint, curve_bytes(40).ljust(size, b"\0")[:size])
    await world.poll()
    assert launch.reserves.sol == 40 * SOL


def test_every_recorded_curve_gives_a_price_or_a_graduation(recorded):
    kinds = []
    for row in json.loads((recorded / "accounts" / "curves_2026-07.json").read_text()):
        account = Account(1, str(PUMP_PROGRAM), (b64decode(row["data_b64"]), "base64"))
        kinds.append(type(curve_events("A", account, 1, T0)[-1]))
    assert len(kinds) == 17
    assert set(kinds) == {Priced, Graduated}


async def test_a_migrated_curve_is_a_graduation_at_the_curves_last_price(world):
    launch, heard = world.launch(sol=80), []
    await world.poll()
    world.market.on_price.append(lambda launch: heard.append(launch.graduated))
    world.node.put_curve(launch.mint, MIGRATED)
    await world.poll()
    world.market.apply(Graduated(world.clock.time, launch.mint))
    assert heard == [True]
    assert launch.progress == 1
    assert launch.peak_cap == launch.market_cap == pytest.approx(410.88 * SOL, rel=1e-4)
    assert world.market.summary(T0).graduations == 1


async def test_a_read_from_an_older_slot_is_ignored(world):
    launch = world.launch(sol=50)
    await world.poll()
    world.node.put_curve(launch.mint, curve_bytes(35))
    await world.poll(slots=-5)
    assert (launch.reserves.sol, launch.read_at) == (50 * SOL, T0 + 8)


async def test_an_account_that_is_no_curve_stalls_no_other_coin(world):
    funded, damaged, good = world.launch(), world.launch(), world.launch()
    world.node.put_curve(funded.mint, curve_bytes(90), owner="1" * 32)
    world.node.put_curve(damaged.mint, b"short")
    await world.poll()
    assert (funded.reserves, damaged.reserves, good.reserves.sol) == (None, None, 31 * SOL)
    assert world.market.dropped == {"not a curve": 2}


async def test_a_quiet_coin_is_watched_and_one_in_an_outage_is_not(world):
    launch = world.launch()
    for _ in range(20):
        await world.poll()
    assert launch.net_sol(world.clock.time, 60) == 0
    world.node.faults["getMultipleAccounts"] = {"code": -32005}
    with pytest.raises(RpcError):
        await world.poll(after=70)
    assert await world.market.read([launch.mint]) == {}
    assert not world.market.summary(world.clock.time).prices_current
    world.node.faults.clear()
    await world.poll()
    assert launch.is_fresh(world.clock.time)
    assert launch.net_sol(world.clock.time, 60) is None


async def test_a_node_that_has_stopped_is_an_outage(world):
    world.launch()
    await world.poll()
    with pytest.raises(NodeBehind):
        await world.poll(after=61, slots=0)


async def test_a_held_coin_outlives_its_youth_until_its_last_release(world):
    held, other = world.launch(), world.launch()
    world.market.hold(held.mint)
    world.market.hold(held.mint)
    await world.poll(after=1_300)
    assert world.market.young() == []
    assert world.market.get(other.mint) is None
    world.market.release(held.mint)
    await world.poll()
    assert world.market.get(held.mint).read_at == world.clock.time
    world.market.release(held.mint)
    assert world.market.get(held.mint) is None


async def test_after_a_restart_a_bare_mint_is_read_but_is_no_launch(world):
    launch = world.market.hold(new_mint())
    world.node.put_curve(launch.mint, curve_bytes(45))
    await world.poll()
    assert (launch.reserves.sol, launch.mayhem, launch.created_at) == (45 * SOL, False, None)
    assert world.market.young() == []


async def test_only_what_changed_is_reported(world):
    moving, _ = world.launch(), world.launch()
    await world.poll()
    heard = []
    world.market.on_event.append(heard.append)
    world.node.put_curve(moving.mint, curve_bytes(33))
    await world.poll()
    assert [event.mint for event in heard] == [moving.mint]


async def test_a_screened_coin_is_neither_shown_nor_read(world):
    news = []
    world.market.on_news.append(lambda kind, launch: news.append((kind, launch.ticker)))
    screened, clean = world.launch(name="total shit"), world.launch(symbol="$ok")
    await world.poll()
    for launch in (screened, clean):
        world.market.apply(Graduated(T0, launch.mint))
    assert news == [("launch", "OK"), ("graduation", "OK")]
    assert world.market.young() == [clean]
    assert screened.read_at is None


async def test_a_launch_repeated_after_it_was_let_go_is_not_counted_again(world):
    launch = world.launch()
    await world.poll(after=2_000)
    world.market.apply(Launched(world.clock.time, launch.mint, world.clock.time))
    assert world.market.summary(T0).launches == 1


def test_serial_creators_and_copied_tickers_are_counted_for_a_day(world):
    def counts(**facts):
        launch = world.launch(**facts)
        return launch.creator_launches, launch.ticker_copies

    assert counts(creator="dev", symbol="dog") == (0, 0)
    assert counts(creator="dev", symbol="cat") == (1, 0)
    assert counts(creator="other", symbol="$DOG") == (0, 1)
    assert counts(symbol="猫") == (None, None)
    world.clock.time += DAY_S + 1
    assert counts(creator="dev", symbol="dog") == (0, 0)


@pytest.mark.parametrize(("held", "sizes"), [(0, [100]), (34, [100]), (50, [100]), (60, [100, 60])])
async def test_a_poll_is_one_call_until_many_coins_are_held(world, held, sizes):
    launches = [world.launch() for _ in range(300)]
    for launch in launches[:held]:
        world.market.hold(launch.mint)
    await world.poll()
    assert [len(keys) for keys in world.node.asked("getMultipleAccounts")] == sizes
    assert all(launch.read_at for launch in launches[:held] + launches[-35:])


async def test_an_older_mover_stays_read_and_a_sleeper_that_wakes_is_found(world):
    mover, sleeper = world.launch(), world.launch(sol=30)
    await world.poll()
    for _ in range(200):
        world.launch(sol=30)
    for step in range(12):
        world.node.put_curve(mover.mint, curve_bytes(32 + step))
        world.node.put_curve(sleeper.mint, curve_bytes(70))
        await world.poll()
        assert mover.read_at == world.clock.time
    assert sleeper.reserves.sol == 70 * SOL


async def test_a_completed_curve_is_told_as_a_graduation_and_never_as_a_price_to_trade_at(world):
    launch, heard = world.launch(sol=80), []
    await world.poll()
    world.market.on_price.append(lambda launch: heard.append(launch.graduated))
    world.market.apply(completed(world.clock.time, launch.mint, launch.slot))
    world.market.apply(Graduated(world.clock.time, launch.mint))
    assert heard == [True]


async def test_a_coin_that_migrated_during_a_restart_has_the_curves_last_price(world):
    launch = world.market.hold(new_mint())
    world.node.put_curve(launch.mint, MIGRATED)
    await world.poll()
    assert (launch.graduated, launch.read_at) == (True, world.clock.time)
    assert launch.market_cap == pytest.approx(410.88 * SOL, rel=1e-4)
