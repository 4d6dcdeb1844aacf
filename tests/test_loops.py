import asyncio

import pytest

from tailkeeper.loops import Loops
from tailkeeper.settings import Settings
from tailkeeper_sdk.clock import ScaledClock
from tailkeeper_sdk.errors import BadInput
from tests.wire import eventually


async def test_a_failing_loop_is_logged_runs_again_and_turns_unhealthy_until_it_works(caplog):
    rounds, broken = [], True

    async def work():
        rounds.append(broken)
        if broken:
            raise KeyError("a bug")

    async with Loops(ScaledClock(0, 1000)) as loops:
        loops.every("work", 20, work)
        await eventually(lambda: not loops.health()[0].ok)
        broken = False
        await eventually(lambda: loops.health()[0].ok)
    assert rounds.count(True) > 1
    assert caplog.records[0].exc_info[0] is KeyError


async def test_work_that_ends_starts_again_and_leaving_cancels_it():
    starts = []

    async def work():
        starts.append(asyncio.current_task())
        if len(starts) == 3:
            await asyncio.Event().wait()

    async with Loops(ScaledClock(0, 1000)) as loops:
        loops.forever("work", work)
        await eventually(lambda: len(starts) == 3)
    assert starts[0].cancelled()


def test_a_bad_setting_is_named_without_its_value(monkeypatch):
    class Example(Settings):
        rpc_rate: float = 1

    monkeypatch.setenv("TAILKEEPER_RPC_RATE", "SECRET")
    with pytest.raises(BadInput, match="TAILKEEPER_RPC_RATE") as raised:
        Example.load()
    assert "SECRET" not in str(raised.value)
