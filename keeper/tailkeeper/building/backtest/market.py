"""Plays a life on a bench, and keeps its history as the keeper's follower would."""

from collections import deque
from collections.abc import Iterable

from tailkeeper.building.backtest.lives import Life
from tailkeeper.building.bench import START, Bench
from tailkeeper.companions.follower import Progress
from tailkeeper.companions.history import History
from tailkeeper_sdk.decisions.measures import price_of
from tailkeeper_sdk.pump.events import CurveTrade, PoolTrade
from tailkeeper_sdk.pump.maths import LAUNCH_RESERVES


class Market:
    """The traders put in and take out the same SOL whatever the pot does, so its price impact lasts."""

    def __init__(self, bench: Bench, life: Life, progress: Progress) -> None:
        self._bench = bench
        self._moves = deque(life.moves)
        self._net = 0
        self._progress = progress
        progress.history = History(price_of(LAUNCH_RESERVES.sol, LAUNCH_RESERVES.tokens))
        self.trades = 0
        """Other people's, so far."""

    @property
    def next_at(self) -> int | None:
        return START + self._moves[0].at if self._moves else None

    def play_until(self, time: int) -> None:
        while (at := self.next_at) is not None and at <= time:
            self._bench.ledger.move_to(at)
            net, graduated = self._moves.popleft().net, self._bench.graduated
            self._trade_to(net)
            if self._bench.graduated != graduated:  # the curve took only part of it
                self._trade_to(net)
        self._bench.ledger.move_to(time)

    def note(self, trades: Iterable[CurveTrade | PoolTrade]) -> None:
        for trade in trades:
            price = price_of(trade.virtual_sol, trade.virtual_tokens)
            self._progress.history.add(trade.timestamp, price, trade.sol, is_buy=trade.is_buy)

    def _trade_to(self, net: int) -> None:
        bench, made = self._bench, self._bench.ledger.trades
        bench.traders.migrate_if_complete(bench.mint)  # the pot may have bought the last of the curve
        if reserves := bench.traders.reserves(bench.mint):
            left = reserves.sol * reserves.tokens // max(reserves.sol + net - self._net, 1)
            bench.traders.trade(bench.mint, reserves, reserves.tokens - left)
        if made:
            self.note(made)
            self._net += sum(trade.sol if trade.is_buy else -trade.sol for trade in made)
            self._progress.traded_at = bench.ledger.now
            self.trades += len(made)
            made.clear()
