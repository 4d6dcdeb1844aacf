import asyncio
import socket

import psutil

from tailkeeper_sdk.pump.events import events_from_transaction
from tailkeeper_sdk.rpc import Rpc
from tests.demo.running import running_demo, tailkeeper
from tests.wire import eventually


async def spent(demo):
    """By coin, the actions that a step has spent."""
    await asyncio.sleep(0.25)
    logs = {mint: await demo.log(mint) for mint in await demo.mints()}
    return {
        mint: found for mint, log in logs.items() if (found := [e for e in log if e["status"] == "spent"])
    }


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_it_serves_acts_verifies_and_stops_cleanly_with_a_stream_open():
    async with running_demo() as demo, demo.http.stream("GET", "/events") as stream:
        assert "simulated" in (await demo.http.get("/")).text.lower()
        assert (await demo.http.get("/healthz")).status_code == 200
        mint = next(iter(await eventually(lambda: spent(demo), 90)))
        code, report = await demo.verify(mint)
        assert (stream.status_code, code, report["spent"] > 0) == (200, 0, True)
        children = psutil.Process(demo.process.pid).children(recursive=True)
        assert await demo.interrupt() == (0, "")
        assert children
        assert not any(child.is_running() for child in children)


async def test_a_busy_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        code, said = await tailkeeper("demo", "--port", port - 1)
    assert (code, str(port) in said, "Traceback" in said) == (2, True, False)


async def test_a_recorded_market_gives_calls_and_real_trades_and_carries_on_after_a_stop(recorded, tmp_path):
    (tape := tmp_path / "tape").mkdir()
    for name in ("launches.csv.gz", "ticks_2.csv.gz"):
        (tape / name).symlink_to(recorded / "paths" / name)
    flags = ("--tape", tape, "--speed", 20, "--data", tmp_path / "demo")
    eager = {"TAILKEEPER_CALL_WINDOW_MIN": "1", "TAILKEEPER_HUNT_MIN_SCORE": "20"}

    async def closed_calls():
        await asyncio.sleep(0.5)
        return [call for call in (await demo.get("/calls"))["items"] if call["result"]["closed_at"]]

    async with running_demo(*flags, **eager) as demo:
        calls = await eventually(closed_calls, 120)
        acted = await eventually(lambda: spent(demo), 90)
        steps = [entry["step"] for actions in acted.values() for entry in actions]
        async with Rpc.at(demo.rpc) as rpc:
            assert any([events_from_transaction(await rpc.transaction(step)) for step in steps])
        before = {mint: [entry["hash"] for entry in await demo.log(mint)] for mint in await demo.mints()}
        assert (await demo.interrupt())[0] == 0

    async def grown():
        await asyncio.sleep(0.5)
        return sum([len(await demo.log(mint)) - len(hashes) for mint, hashes in before.items()]) > 10

    async with running_demo(*flags, **eager) as demo:
        await eventually(grown, 120)
        assert {call["id"] for call in calls} <= {call["id"] for call in (await demo.get("/calls"))["items"]}
        for mint, hashes in before.items():
            assert [entry["hash"] for entry in await demo.log(mint)][: len(hashes)] == hashes
            assert (await demo.verify(mint))[0] == 0
        children = psutil.Process(demo.process.pid).children()

    # This time the demo was killed, and its chain must not outlive it.
    assert children
    await eventually(lambda: all(map(has_ended, children)))
