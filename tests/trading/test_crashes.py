import asyncio
import multiprocessing
import signal

import pytest

from tests.localnet.client import SOL
from tests.trading.dying import KEY, MOMENTS, die
from tests.trading.rig import running

# Each keeper is a fork of one process that has done the imports, which cost more than its whole life.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["pytest", die.__module__, "alembic.command"])


@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.parametrize("kind", ["buy", "sell", "withdrawal"])
async def test_a_killed_keeper_finishes_each_order_exactly_once(whale, tmp_path, kind, moment):
    async with running(whale, tmp_path) as rig:
        desk, mint = await rig.desk(), whale.coin()
        if kind == "sell":
            await rig.call(desk, mint)
    sent = len(whale.history(desk.address))
    keeper = PROCESSES.Process(target=die, args=(whale.url, tmp_path, desk.mint, mint, kind, moment))
    keeper.start()
    await asyncio.to_thread(keeper.join)
    assert keeper.exitcode == -signal.SIGKILL
    assert len(whale.history(desk.address)) - sent == (moment in MOMENTS[2:])

    async with running(whale, tmp_path) as rig:
        if kind == "withdrawal":
            await rig.withdraw(desk, SOL // 10, key=KEY)  # the dev got no answer, and asks again
        assert (await rig.trade(desk, kind=kind)).status == "landed"
        view = await rig.balanced(desk)
        assert [line.kind for line in await rig.ledger(desk)].count(kind) == 1
    assert len(whale.history(desk.address)) == sent + 1
    assert sum(position.tokens for position in view.positions) == (whale.tokens(desk.address, mint) or 0)
    assert view.limits.day_used == (0 if kind == "withdrawal" else SOL // 20)
