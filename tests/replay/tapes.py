"""Made-up markets, in which a coin's stage says how likely it is to rise."""

import random

from tailkeeper_sdk.tape import Tape
from tests.desks.floor import T0, hot, priced, tape


class Listed(Tape):
    def __init__(self, events, end=None):
        super().__init__(None, None)
        self._events = [event for event in events if end is None or event.at <= end]
        self._end = end or events[-1].at

    def __iter__(self):
        return iter(self._events)

    @property
    def start(self):
        return T0

    @property
    def end(self):
        return self._end


def market(seed, coins, chance=lambda sol: (sol - 30) / 45):
    draw, runs = random.Random(seed), []
    for number in range(coins):
        mint, at, sol = f"C{number}", 45 * number + draw.random() * 30, draw.uniform(31, 72)
        runs.append(hot(mint, at, sol, symbol=draw.choice(["<B>", "PASS", mint])))
        drift = 1.012 if draw.random() < chance(sol) else 0.985
        for step in range(30):
            sol = min(112, max(30, sol * drift * draw.uniform(0.98, 1.02)))
            runs[-1].append(priced(mint, at + 150 + 5 * step, sol))
    return tape(*runs)
