"""A coin's price and depth at any slot, on the curve and then in the pool."""

from bisect import bisect_left, bisect_right
from collections import Counter
from operator import itemgetter
from typing import NamedTuple

from solders.pubkey import Pubkey

from tailkeeper_sdk.decisions.measures import price_of, window_start
from tailkeeper_sdk.errors import BadData
from tailkeeper_sdk.pump.addresses import SWAP_PROGRAM, curve_address, pool_address
from tailkeeper_sdk.pump.events import Completed, Created, CurveTrade, Migrated, PoolTrade
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM, TOKEN_PROGRAM, ata, wsol_ata
from tailkeeper_sdk.verify.ledger import Change, Ledger, Unit, Use

_FIRST = itemgetter(0)
_TRANSFER, _TRANSFER_CHECKED = b"\x03", b"\x0c"
_PAYS_OUT = {Use(str(TOKEN_PROGRAM), 0, _TRANSFER), Use(str(TOKEN_PROGRAM), 0, _TRANSFER_CHECKED)}
_PAYS_IN = {Use(str(TOKEN_PROGRAM), 1, _TRANSFER), Use(str(TOKEN_PROGRAM), 2, _TRANSFER_CHECKED)}


class Quote(NamedTuple):
    price: int | None
    """None where the pool last changed by something other than a trade, which leaves no event to read."""
    depth: int
    graduated: bool


class Venues(NamedTuple):
    curve: Pubkey
    pool_sol: Pubkey
    pool_coin: Pubkey

    @property
    def units(self) -> dict[Pubkey, Unit]:
        return {self.curve: "lamports", self.pool_sol: "tokens", self.pool_coin: "tokens"}


def venues_of(mint: Pubkey) -> Venues:
    pool = pool_address(mint)
    return Venues(curve_address(mint), wsol_ata(pool), ata(pool, mint, TOKEN_2022_PROGRAM))


class Prices:
    def __init__(self, mint: Pubkey, ledger: Ledger) -> None:
        self._ledger, self._at = ledger, venues_of(mint)
        self._mint, self._pool = str(mint), str(pool_address(mint))
        self._on_curve: list[tuple[int, Quote | None]] = []
        self._pool_sol: list[tuple[int, int | None]] = []
        """By slot, the SOL reserve that prices a trade, which is not the vault's balance."""
        self._traded: list[tuple[int, int]] = []
        """By time, the launch's price and the price after each trade."""
        self._graduated_at: int | None = None
        for change in ledger[self._at.curve]:
            self._follow_curve(change)
        if not self._traded:
            raise BadData("the RPC's history lacks the coin's launch; try an archival RPC")
        for change in ledger[self._at.pool_sol]:
            self._follow_pool(change)

    def quote(self, slot: int) -> Quote | None:
        """None while there is nowhere to trade."""
        if self._graduated_at is None or slot < self._graduated_at:
            at = bisect_right(self._on_curve, slot, key=_FIRST)
            return self._on_curve[at - 1][1] if at else None
        at = bisect_right(self._pool_sol, slot, key=_FIRST)
        sol, tokens = self._pool_sol[at - 1][1] if at else None, self._ledger.held(self._at.pool_coin, slot)
        return (
            Quote(sol and price_of(sol, tokens), self._ledger.held(self._at.pool_sol, slot), True)
            if tokens
            else None
        )

    def opening(self, span: int, now: int) -> int:
        """The price that the last `HOUR` or `DAY` began with."""
        return self._traded[max(bisect_left(self._traded, window_start(span, now), key=_FIRST) - 1, 0)][1]

    def _follow_curve(self, change: Change) -> None:
        for event in change.events:
            match event:
                case Created(mint=self._mint) | CurveTrade(mint=self._mint):
                    price = price_of(event.virtual_sol, event.virtual_tokens)
                    depth = event.real_sol if isinstance(event, CurveTrade) else 0
                    self._on_curve.append((change.slot, Quote(price, depth, False)))
                    self._traded.append((event.timestamp, price))
                case Completed(mint=self._mint):
                    self._on_curve.append((change.slot, None))
                case PoolTrade(pool=self._pool) if self._graduated_at is None:
                    self._traded.append((event.timestamp, price_of(event.virtual_sol, event.virtual_tokens)))
                case Migrated(mint=self._mint):
                    self._graduated_at = change.slot

    def _follow_pool(self, change: Change) -> None:
        trades = [each for each in change.events if isinstance(each, PoolTrade) and each.pool == self._pool]
        self._traded += [(each.timestamp, price_of(each.virtual_sol, each.virtual_tokens)) for each in trades]
        if trades or change.after != change.before:
            alone = trades and _only_trades(trades, change.uses)
            self._pool_sol.append((change.slot, trades[-1].virtual_sol if alone else None))


def _only_trades(trades: list[PoolTrade], uses: list[Use]) -> bool:
    """Whether nothing else used the vault. A gift beside a trade moves the price with no event."""
    others = Counter(use.program for use in uses if use not in _PAYS_OUT and use not in _PAYS_IN)
    paid_in = sum(use in _PAYS_IN for use in uses)
    return others == {str(SWAP_PROGRAM): len(trades)} and paid_in == sum(trade.is_buy for trade in trades)
