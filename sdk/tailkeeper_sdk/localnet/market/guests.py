"""Coins that somebody else launched. The traders take each one up, and keep it moving for good.

They steer a coin's lift: its price over the price that it would have if they sold everything. So other
people's trades move the price for good, and the traders always have something to sell.
"""

import heapq
import math
from random import Random

from msgspec import Struct
from solders.pubkey import Pubkey

from tailkeeper_sdk.localnet.chain import Chain
from tailkeeper_sdk.localnet.market.traders import Traders

_OPENING = (1.1, 1.25, 1.45, 1.65, 1.85, 2.05, 1.9, 1.7, 1.55, 1.45)
_OPENING_GAP_S = 0.5
_GAP_S = 2.5
_USUAL_LIFT = 2.1
_LIFT_AT_GRADUATION = 15
_GRADUATION_S = 240
_WAVES = ((0.25, 310), (0.1, 67))  # each one's height, in logarithms, and its seconds
_LONGEST_STEP = 1.1


class _Guest(Struct):
    number: int
    born: float
    trades: int = 0
    pool_lift: float | None = None  # what it swings around, once it has graduated


class Guests:
    def __init__(self, chain: Chain, traders: Traders, seed: int) -> None:
        self._chain = chain
        self._traders = traders
        self._rng = Random(seed)
        saved = chain.store.notes("guest *", _Guest)
        self._guests = {name.removeprefix("guest "): guest for name, guest in saved.items()}
        self._due = sorted((chain.clock.now(), mint) for mint in self._guests)

    def welcome(self, mint: str) -> None:
        guest = self._guests[mint] = _Guest(len(self._guests), self._chain.clock.now())
        self._chain.store.note(f"guest {mint}", guest)
        heapq.heappush(self._due, (guest.born + _OPENING_GAP_S, mint))

    def trade_one(self, now: float) -> bool:
        """False if none is due."""
        if not self._due or self._due[0][0] > now:
            return False
        due, mint = self._due[0]
        guest = self._guests[mint]
        self._trade(Pubkey.from_string(mint), guest, now - guest.born)
        guest.trades += 1
        self._chain.store.note(f"guest {mint}", guest)
        # Counted from now after the opening, so that a busy chain trades less and builds no backlog.
        opening = guest.trades < len(_OPENING)
        heapq.heapreplace(
            self._due, (due + _OPENING_GAP_S if opening else now + self._rng.expovariate(1 / _GAP_S), mint)
        )
        return True

    def _trade(self, mint: Pubkey, guest: _Guest, age: float) -> None:
        self._traders.migrate_if_complete(mint)
        if not (reserves := self._traders.reserves(mint)):
            return
        if_all_sold = reserves.tokens + self._traders.held(mint)
        lift = (if_all_sold / reserves.tokens) ** 2
        if reserves.for_sale is None and guest.pool_lift is None:
            guest.pool_lift = max(lift, _USUAL_LIFT)
        if guest.trades < len(_OPENING):
            goal = _OPENING[guest.trades]
        else:
            wave = sum(
                height * math.sin(math.tau * age / seconds + guest.number) for height, seconds in _WAVES
            )
            goal = _trend(guest, age) * math.exp(wave + self._rng.gauss(0, 0.015))
            goal = min(max(goal, lift / _LONGEST_STEP), lift * _LONGEST_STEP)
        self._traders.trade(mint, reserves, reserves.tokens - round(if_all_sold / math.sqrt(goal)))


def _trend(guest: _Guest, age: float) -> float:
    if guest.pool_lift:
        return guest.pool_lift
    if guest.number % 3 != 1:
        return _USUAL_LIFT
    climbed = min(age / _GRADUATION_S, 2)
    return _USUAL_LIFT * math.pow(_LIFT_AT_GRADUATION / _USUAL_LIFT, climbed)
