import json

from tailkeeper.market.push import PushFeed
from tailkeeper_sdk.pump.events import Created, CurveTrade, events_from_logs
from tailkeeper_sdk.tape import Launched
from tests.market.fakes import (
    SOL,
    T0,
    curve_bytes,
    recorded_frames,
    running,
    socket_server,
    traded,
)
from tests.wire import eventually


async def test_recorded_logs_count_once_through_drops_stalls_and_junk(world, recorded):
    frames = [raw for raw in recorded_frames(recorded, "logs_subscribe_pumpfun.jsonl") if "params" in raw]
    params = [json.loads(raw)["params"] for raw in frames]
    values = [param["result"]["value"] for param in params]
    logged = [event for value in values if not value["err"] for event in events_from_logs(value["logs"])]
    market, done = world.market, []

    def script(sent, *, drop=False):
        async def play(socket):
            request = json.loads(await socket.recv())
            await socket.send(json.dumps({"id": request["id"], "result": params[0]["subscription"]}))
            for frame in sent:
                await socket.send(frame)
            done.append(await socket.close(1011) if drop else None)

        return play

    cut = json.loads(frames[0])
    cut["params"]["result"]["value"] = {"signature": "last", "err": None, "logs": ["Log truncated"]}
    junk = ["", "[]", b"\xff", '{"params":1}']
    scripts = script(frames, drop=True), script([*junk, *frames[:50]]), script([*frames, json.dumps(cut)])
    async with socket_server(*scripts) as url, running(PushFeed(url, market, world.clock, silence_s=1).run()):
        await eventually(lambda: len(done) == 3 and market.summary(T0).mode == "push" and market.dropped)
    created = [event for event in logged if isinstance(event, Created)]
    assert market.summary(T0).launches == len(created) == 19
    assert market.summary(T0).mode == "poll"
    for coin in (coin for coin in created if coin.quoted_in_sol):
        trades = [event for event in logged if isinstance(event, CurveTrade) and event.mint == coin.mint]
        launch = market.get(coin.mint)
        assert launch.volume == sum(trade.sol for trade in trades)
        assert launch.traders == len({trade.user for trade in trades})
        assert launch.reserves.sol == (trades or [coin])[-1].virtual_sol
        assert launch.mayhem == coin.mayhem


async def streamed_pair(world):
    world.market.stream_opened()
    await world.poll()  # the first audit
    launches = world.launch(sol=33, streamed=True), world.launch(sol=33, streamed=True)
    for launch in launches:
        for sol, trader in ((31, "a"), (32, "b"), (33, "a")):
            world.market.apply(traded(world.clock.time, launch.mint, sol, trader))
    return launches


async def test_a_live_stream_keeps_quiet_coins_fresh_with_one_audit_a_minute(world):
    launch, _ = await streamed_pair(world)
    for _ in range(16):
        world.market.stream_heard(world.clock.time)
        await world.poll()
    assert (launch.traders, launch.volume) == (2, 3 * SOL)
    assert launch.net_sol(world.clock.time, 120) == 0
    assert len(world.node.calls) == 2


async def test_a_gap_is_repaired_from_accounts_and_forgets_only_tallies_that_it_broke(world):
    moved, still = await streamed_pair(world)
    world.market.stream_closed()
    world.node.put_curve(moved.mint, curve_bytes(50))
    world.market.stream_opened()
    await world.poll()
    await world.poll()
    assert (moved.reserves.sol, moved.traders, moved.volume) == (50 * SOL, None, None)
    assert (still.traders, still.volume) == (2, 3 * SOL)
    assert len(world.node.calls) == 1


async def test_while_the_stream_is_down_the_market_polls(world):
    launch, _ = await streamed_pair(world)
    world.market.stream_closed()
    for sol in (40, 41):
        world.node.put_curve(launch.mint, curve_bytes(sol))
        await world.poll()
        assert launch.reserves.sol == sol * SOL


async def test_a_trade_hidden_by_cut_logs_is_found_by_the_audit(world):
    launch, _ = await streamed_pair(world)
    world.node.put_curve(launch.mint, curve_bytes(60))
    await world.poll(after=60)
    assert launch.reserves.sol == 60 * SOL


async def test_a_read_that_began_before_the_stream_does_not_count_as_its_repair(world):
    launch, post = world.launch(), world.node.post

    async def open_the_stream_meanwhile(body):
        world.market.stream_opened()
        return await post(body)

    world.node.post = open_the_stream_meanwhile
    await world.poll()
    assert launch.reserves
    assert not launch.streamed


def test_a_coin_from_both_feeds_is_one_launch_with_a_tally(world):
    world.market.stream_opened()
    launch = world.launch()
    assert launch.traders is None
    world.market.apply(Launched(T0, launch.mint, T0, streamed=True))
    world.market.apply(traded(T0, launch.mint, 31))
    assert (world.market.summary(T0).launches, launch.ticker, launch.traders) == (1, "COIN", 1)


async def test_a_fresh_read_gives_the_streams_price_when_the_stream_is_ahead(world):
    launch, _ = await streamed_pair(world)
    world.market.apply(traded(world.clock.time, launch.mint, 70, slot=world.node.slot + 2))
    world.clock.time += 1
    assert (await world.market.read([launch.mint]))[launch.mint].reserves.sol == 70 * SOL
