"""One keeper is killed, one is frozen past its lease and woken, and the database crashes.

`make test-cluster` runs it with 300 coins and a database that syncs, and holds each recovery to 15 s.
"""

import asyncio
import itertools
import os
import signal
import time
from collections import Counter
from contextlib import AsyncExitStack, suppress

import pytest
from solders.pubkey import Pubkey
from sqlalchemy import func, select

from tailkeeper.keystore import Keystore, KeystoreSettings
from tailkeeper.operations.folder import make_key
from tailkeeper.store import decisions, desk_writes, events, leases, trades
from tailkeeper.store.database import Database
from tailkeeper.trading.settings import TradingSettings
from tailkeeper_sdk.client.api import Refused
from tailkeeper_sdk.decisions.record import Decision, Gap
from tailkeeper_sdk.replies.coins import DeskChange
from tailkeeper_sdk.replies.trading import Withdrawal
from tailkeeper_sdk.rpc import Rpc
from tailkeeper_sdk.sysvars import chain_time
from tailkeeper_sdk.verify import verify
from tests.cluster.fleet import POOR, PROGRAM, RICH, SOL, Process, Stage, leader_among, pay
from tests.operations.terminal import Operator
from tests.trading.rig import Desk, HastyClock, Rig, Whale
from tests.wire import eventually

FULL_SIZE = os.environ.get("TAILKEEPER_TEST_COINS")
COINS = int(FULL_SIZE or 9)
ACTING, ARMED = max(COINS // 10, 3), 3
WITHIN_S = 15


class Scene:
    def __init__(self, chain, rpc, database, operator):
        self.chain, self.rpc, self.database, self.operator = chain, rpc, database, operator
        self.stage, self.whale = Stage(rpc, database), Whale(chain)
        self.recoveries, self.asked = {}, []

    async def set(self, url):
        operator = self.operator
        await self.stage.approve(make_key(operator.agent).pubkey(), make_key(operator.fee_payer).pubkey())
        operator.set(program=PROGRAM, database_url=url, port=0, trading="live", onchain_signing="true")
        operator.set(rpc_url=self.chain.url, rpc_ws_url=self.chain.ws_url, rpc_rate=0, ipfs_gateways="")
        operator.set(market_feed_url=self.chain.feed_url, market_poll_s=1, writes_per_min=10**5)
        pots = [RICH] * ACTING + [POOR] * (COINS - ACTING)
        self.mints = [str(mint) for mint in await asyncio.gather(*map(self.stage.launch, pots))]
        keystore = Keystore.open(operator.data, KeystoreSettings(), mainnet=False)
        self.desks = [Desk(mint, keystore.address(mint)) for mint in self.mints][:ARMED]
        await self.database.write(desk_writes.open_desks, [desk.mint for desk in self.desks], time.time())
        await self.stage.send(*(pay(Pubkey.from_string(desk.address), SOL) for desk in self.desks))
        self.rig = Rig(self.whale, self.database, HastyClock(), TradingSettings(), None)

    async def served_again(self, fault, meanwhile=None):
        """Until every coin has decided on a trade that came after the fault."""
        began, since = time.monotonic(), await chain_time(self.rpc) + 1
        await self._chain_reaches(since)
        await asyncio.gather(self.stage.trade_all(), *[meanwhile] if meanwhile else [])
        waiting = set(self.mints)

        def answered(connection):
            table = decisions.decisions
            last = select(table.c.mint, func.max(table.c.index)).where(table.c.mint.in_(waiting))
            for mint, index in connection.execute(last.group_by(table.c.mint)).all():
                if index != seen.get(mint):
                    seen[mint], record = index, decisions.at(connection, mint, index).record
                    if isinstance(record, Decision) and record.time >= since:
                        waiting.remove(mint)

        seen = {}
        async with asyncio.timeout(120):
            while waiting:
                await asyncio.sleep(0.25)
                await self.database.read(answered)
        self.recoveries[fault] = round(time.monotonic() - began, 1)
        print(f"{fault}: all {COINS} coins had decided again after {self.recoveries[fault]} s")

    async def _chain_reaches(self, at):
        async def reached():
            return await chain_time(self.rpc) >= at

        await eventually(reached)

    def withdraw(self, through, key):
        """From each wallet, asking again with the same key until it is answered."""

        async def insist(desk):
            while True:
                with suppress(Refused):
                    return await through.client.withdraw(desk.mint, Withdrawal(key, SOL // 100))
                await asyncio.sleep(0.5)

        self.asked += [asyncio.create_task(insist(desk)) for desk in self.desks]

    async def headlines(self, mint):
        stored = await self.database.read(events.after, 0, 10**6)
        return sum(event.type == "market" and mint in event.data for event in stored)

    async def shares(self):
        query = select(func.count()).where(leases.leases.c.name != leases.LEAD).group_by("holder")
        return list(await self.database.read(lambda connection: connection.scalars(query).all()))

    async def shared_evenly(self, among):
        async def even():
            shares = await self.shares()
            return len(shares) == among and sum(shares) == COINS and max(shares) == -(-COINS // among)

        await eventually(even, 60)


@pytest.fixture
async def scene(start_localnet, postgres, postgres_url, tmp_path):
    if FULL_SIZE:
        postgres.sync_to_disk()
    chain = start_localnet("--no-market")
    with Database.connect(postgres_url) as database:
        async with Rpc.at(chain.url) as rpc:
            await (scene := Scene(chain, rpc, database, Operator(tmp_path))).set(postgres_url)
            yield scene
            for task in scene.asked:
                task.cancel()


@pytest.fixture
async def keepers(scene):
    async with AsyncExitStack() as stack:
        started = [Process(await scene.operator.start("run")) for _ in range(3)]
        await asyncio.gather(*(each.start(stack) for each in started))
        yield started


async def test_every_coin_is_served_again_no_log_forks_and_no_trade_is_doubled(scene, keepers, postgres):
    await scene.shared_evenly(3)
    killed = await leader_among(keepers, scene.database)
    others = [each for each in keepers if each is not killed]
    for desk in scene.desks:
        await eventually(lambda desk=desk: scene.rig.ledger(desk), 120)  # its deposit
    await scene.served_again("start")
    await every_keeper_answers_every_route(scene, keepers)
    for each in others:
        await each.sign_in()
    called = scene.whale.coin()
    await eventually(lambda: scene.headlines(called))
    for desk in scene.desks:
        await others[0].client.change_desk(desk.mint, DeskChange(mode="live"))
    # The next leader finds them unanswered, and buys.
    calls = [await scene.rig.record_call(desk, called) for desk in scene.desks]

    scene.withdraw(others[0], "as-it-is-killed")
    await asyncio.sleep(0.05)
    killed.process.kill()
    await scene.served_again("kill")
    for call in calls:
        assert not (await scene.rig.answered(call)).unbought

    frozen = await leader_among(others, scene.database)
    (spared,) = (each for each in others if each is not frozen)
    scene.withdraw(spared, "as-it-freezes")
    await asyncio.sleep(0.05)
    frozen.process.send_signal(signal.SIGSTOP)
    scene.whale.move(called, 0.5)  # so that both the new leader and the sleeper want to sell
    await scene.served_again("freeze")
    frozen.process.send_signal(signal.SIGCONT)
    await scene.shared_evenly(2)
    assert await leader_among(others, scene.database) is spared

    scene.withdraw(frozen, "as-it-crashes")
    await asyncio.sleep(0.05)
    await scene.served_again("restart", restart(postgres))

    await asyncio.wait_for(asyncio.gather(*scene.asked), 60)
    await no_trade_is_doubled(scene)
    await no_log_forks(scene, spared)
    await streams_are_whole(scene, others)
    assert await scene.headlines(called) == 1, "one keeper has the feed"
    for each in keepers:
        assert "Traceback" not in each.log
        assert postgres.password not in each.log
    print(scene.recoveries)
    if FULL_SIZE:
        assert max(scene.recoveries[fault] for fault in ("kill", "freeze", "restart")) <= WITHIN_S


async def restart(postgres):
    postgres.crash()
    await asyncio.sleep(1)
    postgres.start()  # not in a thread, since the server ends with the one that started it


async def every_keeper_answers_every_route(scene, keepers):
    paths = (await keepers[0].http.get("/openapi.json")).json()["paths"]
    wanted = [path for path, methods in paths.items() if "get" in methods and path != "/events"]
    for path in [*wanted, "/", "/coin/{mint}", "/launch", "/workshop", "/insights", "/calls?limit=0"]:
        path = path.format(mint=scene.mints[0], id="none")
        replies = [await each.http.get(path) for each in keepers]
        assert len({(reply.status_code, tuple(sorted(reply.headers))) for reply in replies}) == 1, path
        assert replies[0].status_code < 500, path
    assert {(await each.client.state()).desks for each in keepers} == {COINS}
    assert sum(["\ntailkeeper_leads 1" in (await each.http.get("/metrics")).text for each in keepers]) == 1


async def no_trade_is_doubled(scene):
    for desk in scene.desks:
        await scene.rig.trade(desk, kind="sell", status="landed")

        async def settled(desk=desk):
            wallet, lines = await scene.database.read(trades.wallet, desk.mint), await scene.rig.ledger(desk)
            booked = sum(line.lamports for line in lines)
            return not wallet.pending and booked == scene.whale.balance(desk.address)

        await eventually(settled)
        on_chain = set(scene.whale.history(desk.address))
        lines = await scene.rig.ledger(desk)
        assert on_chain <= {line.signature for line in lines}
        kinds = Counter(line.kind for line in lines if line.kind != "close")
        assert kinds == {"deposit": 1, "buy": 1, "sell": 1, "withdrawal": 3}


async def no_log_forks(scene, through):
    for mint in scene.mints:
        entries = (await scene.database.read(decisions.newest, mint, limit=1000)).items[::-1]
        assert all(later.record.previous == entry.hash for entry, later in itertools.pairwise(entries))
        assert not any(isinstance(entry.record, Gap) for entry in entries)
    for mint in scene.mints[:ACTING]:
        report = await verify(scene.rpc, Pubkey.from_string(mint), through.url)
        assert report.result == "ok", report
        assert report.spent >= 3


async def streams_are_whole(scene, keepers):
    stored = await scene.database.read(events.after, 0, 10**6)
    for each in keepers:
        await eventually(lambda each=each: each.heard[-1] >= stored[-1].id)
        assert each.heard[: len(stored)] == [event.id for event in stored]
