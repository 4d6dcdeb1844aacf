"""One life, with one model deciding or with none."""

from collections.abc import Callable

from tailkeeper.building.backtest.lives import Life
from tailkeeper.building.backtest.market import Market
from tailkeeper.building.backtest.node import LedgerTransport
from tailkeeper.building.backtest.results import Act, Point, Run
from tailkeeper.building.bench import KEEPER, START, Bench, Subject
from tailkeeper.building.costs import ACTION_FEES
from tailkeeper.building.evidence import Stepped
from tailkeeper.companions.context import Context
from tailkeeper.companions.deliberation import deliberate
from tailkeeper.companions.facts import state_of
from tailkeeper.companions.memory import Memory
from tailkeeper.companions.runner import CHECK_S
from tailkeeper.companions.schedule import bill_for, reason_to_rest
from tailkeeper.companions.settings import CompanionSettings
from tailkeeper.companions.snapshot import Reader, Snapshot
from tailkeeper.models.interface import Model
from tailkeeper.store.database import Database
from tailkeeper_sdk.clock import WallClock
from tailkeeper_sdk.companion import fees
from tailkeeper_sdk.decisions.record import Rest
from tailkeeper_sdk.decisions.verdict import Outcome, Reason
from tailkeeper_sdk.declarations.agent import Agent, Option
from tailkeeper_sdk.localnet.genesis import local_key
from tailkeeper_sdk.rpc import Rpc, Sender
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL

LANDING_S = 2
"""From reading the facts to the step. Others trade meanwhile."""
_POINTS = 240


class Session:
    def __init__(
        self, subject: Subject, life: Life, pot: int, settings: CompanionSettings, database: Database
    ) -> None:
        self._bench = bench = Bench(subject)
        self._ledger = bench.ledger
        self._ledger.airdrop(bench.at.pot, pot)
        self._settings = settings
        rpc, key = Rpc(LedgerTransport(bench.ledger)), local_key("bench agent")
        context = Context(database, WallClock(), rpc, Sender(rpc), settings, "bench", bench.program, key, key)
        self._reader = Reader(rpc, bench.program, bench.mint, subject.script_id)
        self._memory = Memory(context, bench.mint, "{}")
        self._market = Market(bench, life, self._memory.kept.progress)
        self._end, self._point_every = START + life.seconds, max(life.seconds // _POINTS, 1)
        self._point_at = self._sweep_at = self._may_decide_at = START
        self._answered = self._unbilled = 0
        self._asleep: Rest | None = None
        self._last_action: Option | None = None
        self._run = Run()

    async def hold(self, on_time: Callable[[int], None]) -> Run:
        while self._ledger.now < self._end:
            await self._advance(self._market.next_at or self._end, on_time)
        return self._run

    async def act(self, agent: Agent, model: Model, on_time: Callable[[int], None]) -> Run:
        while self._ledger.now < self._end:
            if not self._is_asked(agent):
                await self._advance(self._market.next_at or self._end, on_time)
            elif self._ledger.now < self._may_decide_at:
                await self._advance(min(self._may_decide_at, self._market.next_at or self._end), on_time)
            else:
                await self._consider(agent, model)
        await self._advance(self._end, on_time)
        return self._run

    def _is_asked(self, agent: Agent) -> bool:
        on_timer = agent.cadence.on == "step" and self._asleep is not Rest.NO_TRADES
        return on_timer or self._market.trades != self._answered

    async def _advance(self, time: int, on_time: Callable[[int], None]) -> None:
        self._market.play_until(now := min(time, self._end))
        if now >= self._sweep_at:
            self._sweep_at = now + self._settings.sweep_interval_s
            self._sweep(await self._reader.read())
        if now >= self._point_at:
            self._point_at = min(now + self._point_every, self._end) + (now == self._end)
            self._plot(await self._reader.read())
            on_time(now - START)

    def _sweep(self, snapshot: Snapshot) -> None:
        if snapshot.fees.lamports >= self._settings.sweep_min_sol * LAMPORTS_PER_SOL:
            bench, graduated = self._bench, snapshot.fees.graduated
            sweep = fees.sweep(bench.program, snapshot.companion, payer=KEEPER, graduated=graduated)
            self._ledger.send(sweep, KEEPER, fees.SWEEP_COMPUTE_UNITS)

    def _plot(self, snapshot: Snapshot) -> None:
        if snapshot.quote and (reserves := self._bench.traders.reserves(self._bench.mint)):
            sol, coins = snapshot.balance
            worth = sol + snapshot.fees.lamports + coins * reserves.sol // (reserves.tokens + coins)
            self._run.points.append(Point(snapshot.time - START, snapshot.quote.price, worth))

    async def _consider(self, agent: Agent, model: Model) -> None:
        snapshot, settings, memory = await self._reader.read(), self._settings, self._memory
        rest = reason_to_rest(
            snapshot,
            traded_at=memory.kept.progress.traded_at,
            least_pot=round(settings.least_pot_sol * LAMPORTS_PER_SOL),
            least_bill=bill_for(ACTION_FEES, settings.bill_margin_pct),
        )
        if rest and rest is not self._asleep:
            _count(self._run.sleeps, rest)
        self._asleep = rest
        if rest and rest is not Rest.NO_TRADES:
            self._may_decide_at = snapshot.time + CHECK_S
            return
        self._answered = self._market.trades
        if rest:
            return
        self._may_decide_at = snapshot.time + agent.cadence.min_secs
        if "holders" in agent.state:
            await memory.count_holders(snapshot.time)
        state, wall = state_of(memory.situation(snapshot, self._last_action), agent.state), WallClock()
        answer = await deliberate(model, agent, state, wall, wall.now() + settings.decision_life_s / 2)
        self._unbilled += answer.cost
        if (outcome := answer.outcome).reason is Reason.ACT:
            await self._carry_out(agent, outcome, snapshot)
        else:
            _count(self._run.holds, ": ".join(filter(None, (outcome.reason, outcome.detail))))

    async def _carry_out(self, agent: Agent, outcome: Outcome, read: Snapshot) -> None:
        bench, settings, option = self._bench, self._settings, agent.option(outcome.option)
        assert option
        until, bill = (
            read.time + settings.decision_life_s,
            bill_for(self._unbilled + ACTION_FEES, settings.bill_margin_pct),
        )
        self._market.play_until(min(read.time + LANDING_S, self._end))
        refusal = bench.decide(bench.decision(outcome.option, outcome.size, until=until, bill=bill)).refusal
        if not refusal:
            standing = await self._reader.read()
            stepped, trades = bench.step(await self._memory.holders_for_step(standing))
            self._market.note(trades)
            refusal = stepped.refusal
        if refusal:
            _count(self._run.refusals, f"{option.name}: {refusal.name}")
            self._may_decide_at = max(self._may_decide_at, until + 1)  # the keeper waits until it is void
            return
        self._last_action, self._unbilled = option, 0
        price = self._memory.kept.progress.history.price or 0
        self._book(
            stepped, Act(self._ledger.now - START, option.name, outcome.size, price, stepped.deeds.in_words())
        )

    def _book(self, stepped: Stepped, act: Act) -> None:
        run, deeds = self._run, stepped.deeds
        run.acts.append(act)
        run.idle += not deeds.moved
        run.cost += deeds.cost
        run.proceeds += deeds.proceeds
        run.burned += deeds.burned
        run.given += deeds.given
        run.bills += stepped.bill


def _count(counts: dict[str, int], key: str) -> None:
    counts[str(key)] = counts.get(key, 0) + 1
