"""Searches a tape for an entry and an exit that do not lose after costs.

    python -m benchmarks.strategies TAPE [LATER_TAPE] [NAME=VALUE ...]

The best of many rules always looks good on the hours that chose it. So each half of the tape chooses a
rule, and the other half judges it; a later tape judges the best over both.

No trade runs past a coin's twentieth minute: price paths end about there,
and a price that merely stands still would hide the losses.
"""

import asyncio
import statistics
import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from tailkeeper.desks.rates import Tally, describe
from tailkeeper.hunt.parts import FITTED, PARTS
from tailkeeper.hunt.score import Judge
from tailkeeper.replay.options import Options
from tailkeeper.replay.samples import Sample, Samples
from tailkeeper_sdk.pump.maths import BPS
from tailkeeper_sdk.tape import open_tape

LEAST_TRADES = 40  # in each half
OLDEST_S = 600


class Look(NamedTuple):
    sample: Sample
    score: int
    inflow: float
    steadiness: float
    stage: float
    drawdown: float
    age: float


Test = Callable[[Look], bool]
SETUPS: dict[str, Test] = {
    "score 62+": lambda look: look.score >= 62,
    "score 50+": lambda look: look.score >= 50,
    "steady": lambda look: look.steadiness == 1,
    "surge": lambda look: look.inflow >= 8,
    "at its peak": lambda look: look.drawdown < 0.02 and look.inflow > 1,
    "flat": lambda look: abs(look.inflow) < 2 and look.steadiness > 0.8,
    "dip": lambda look: 0.15 <= look.drawdown < 0.4 and look.steadiness > 0.8,
    "crash": lambda look: look.inflow <= -8,
    "rebound": lambda look: look.drawdown >= 0.3 and look.inflow >= 2,
}
STAGES = ((0, 0.1), (0.1, 0.3), (0.3, 0.55), (0.55, 0.85))
AGES = ((30, 150), (150, OLDEST_S))


class Entry(NamedTuple):
    setup: str
    stage: tuple[float, float]
    age: tuple[int, int]

    def __str__(self) -> str:
        return "{}, {:.0%} to {:.0%} of the curve, {} to {} s old".format(self.setup, *self.stage, *self.age)


class Exits(NamedTuple):
    exit_stop_pct: int
    exit_take_pct: int
    exit_take_share_pct: int
    call_window_min: int

    def __str__(self) -> str:
        return "stop at -{}%, at +{}% sell {}%, out after {} min".format(*self)


class Rule(NamedTuple):
    entry: Entry
    exits: Exits
    halves: tuple[Tally, Tally]

    @property
    def whole(self) -> Tally:
        return self.halves[0].plus(self.halves[1])


ENTRIES = [Entry(*each) for each in product(SETUPS, STAGES, AGES)]
EXITS = [
    Exits(stop, *take, minutes)
    for stop, take, minutes in product(
        (10, 25, 100), ((15, 100), (50, 50), (50, 100), (150, 100)), (1, 3, 10)
    )
]


class Trader:
    """Paper trades every coin once, at the first look that fits an entry, with no limit on calls."""

    def __init__(self, path: Path, options: Options) -> None:
        with open_tape(path) as tape:
            self._samples = Samples(tape, options.market)
            asyncio.run(self._samples.collect(options.desk.hunt_interval, lambda _: None))
        self._settings = options.desk
        judge, unknown = Judge.load(options.desk.hunt_weights), (None,) * (len(PARTS) - len(FITTED))
        looks = (
            Look(sample, judge.total((*sample.measures, *unknown)), *known)
            for sample in self._samples.items
            if len(known := [measure for measure in sample.measures if measure is not None]) == len(FITTED)
        )
        self._looks = [look for look in looks if look.steadiness]
        self._middle = statistics.median([look.sample.created_at for look in self._looks] or [0])

    def rules(self, entry: Entry, every_exit: Sequence[Exits]) -> Iterator[Rule]:
        test, (low, high), (young, old) = SETUPS[entry.setup], entry.stage, entry.age
        firsts = {
            look.sample.mint: look.sample
            for look in reversed(self._looks)
            if low <= look.stage < high and young <= look.age < old and test(look)
        }
        for exits in every_exit:
            rules, halves = self._settings.model_copy(update=exits._asdict()).follow_rules, [Tally(), Tally()]
            for sample in firsts.values():
                if track := self._samples.outcome(sample, rules):
                    half = sample.created_at > self._middle
                    halves[half] = halves[half].plus(Tally.of(track))
            yield Rule(entry, exits, (halves[0], halves[1]))


def mean(tally: Tally) -> float:
    return tally.return_sum / tally.trades / BPS


def show(label: str, rule: Rule, there: Tally, elsewhere: Tally | None) -> None:
    print(f"\nBest {label}: {rule.entry}; {rule.exits}\n  there:     {describe(there.rate())}")
    print(f"  elsewhere: {describe(elsewhere.rate()) if elsewhere else 'not tested'}")


def main() -> None:
    paths = [Path(word) for word in sys.argv[1:] if "=" not in word]
    if len(paths) not in (1, 2):
        sys.exit(__doc__)
    options = Options.load(word for word in sys.argv[1:] if "=" in word)
    trader = Trader(paths[0], options)
    tried = (rule for entry in ENTRIES for rule in trader.rules(entry, EXITS))
    rules = [rule for rule in tried if min(half.trades for half in rule.halves) >= LEAST_TRADES]
    if not rules:
        sys.exit(f"the tape is too short: no rule has {LEAST_TRADES} trades in each half")
    means, twice = (
        [mean(rule.whole) for rule in rules],
        sum(min(map(mean, rule.halves)) > 0 for rule in rules),
    )
    print(f"{len(rules):,} rules have enough trades. Their median return is {statistics.median(means):+.1%}.")
    print(f"{sum(each > 0 for each in means)} gain over the whole tape, and {twice} in both of its halves.")
    best = max(rules, key=lambda rule: mean(rule.halves[0]))
    show("in the first half", best, *best.halves)
    best = max(rules, key=lambda rule: mean(rule.halves[1]))
    show("in the second half", best, *best.halves[::-1])
    best = max(rules, key=lambda rule: mean(rule.whole))
    later = next(Trader(paths[1], options).rules(best.entry, [best.exits])).whole if paths[1:] else None
    show("over the whole tape", best, best.whole, later)


if __name__ == "__main__":
    main()
