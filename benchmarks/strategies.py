"""Searches a tape for an entry and an exit that do not lose after costs.

    python -m benchmarks.strategies TAPE [NAME=VALUE ...]

The best of many rules always looks good on the hours that chose it. So each half of the tape chooses a
rule, and the other half judges it. No trade runs past a coin's twentieth minute: price paths end about
there, and a price that merely stands still would hide the losses.
"""

import asyncio
import statistics
import sys
from collections.abc import Callable, Sequence
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

from tailkeeper.desks.follow import FollowRules
from tailkeeper.desks.rates import Tally, describe
from tailkeeper.hunt.parts import FITTED, PARTS
from tailkeeper.hunt.score import Judge
from tailkeeper.replay.options import Options
from tailkeeper.replay.samples import Sample, Samples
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


class Rule(NamedTuple):
    name: str
    halves: tuple[Tally, Tally]

    def mean(self, *halves: int) -> float:
        chosen = [self.halves[half] for half in halves]
        return sum(half.return_sum for half in chosen) / sum(half.trades for half in chosen) / 10_000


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
EXITS = [
    {"exit_stop_pct": stop, "exit_take_pct": take, "exit_take_share_pct": share, "call_window_min": minutes}
    for stop, (take, share), minutes in product(
        (10, 25, 100), ((15, 100), (50, 50), (50, 100), (150, 100)), (1, 3, 10)
    )
]


def looks(samples: Samples, judge: Judge) -> list[Look]:
    unknown = (None,) * (len(PARTS) - len(FITTED))
    return [
        Look(sample, judge.total((*sample.measures, *unknown)), *known)
        for sample in samples.items
        if len(known := [measure for measure in sample.measures if measure is not None]) == len(FITTED)
    ]


def search(samples: Samples, options: Options) -> list[Rule]:
    seen = [look for look in looks(samples, Judge.load(options.desk.hunt_weights)) if look.steadiness]
    middle = statistics.median(look.sample.created_at for look in seen)

    @cache
    def trade(sample: Sample, rules: FollowRules) -> Tally:
        track = samples.outcome(sample, rules)
        return Tally.of(track) if track else Tally()

    found = []
    for (setup, test), (low, high), (young, old) in product(SETUPS.items(), STAGES, AGES):
        fits = (look for look in seen if low <= look.stage < high and young <= look.age < old and test(look))
        entries = {
            look.sample.mint: look.sample for look in reversed(list(fits))
        }.values()  # each coin's first
        for exits in EXITS:
            rules, halves = options.desk.model_copy(update=exits).follow_rules, [Tally(), Tally()]
            for sample in entries:
                half = sample.created_at > middle
                halves[half] = halves[half].plus(trade(sample, rules))
            if min(half.trades for half in halves) >= LEAST_TRADES:
                sells = "stop {}%, at +{}% sell {}%, {} min".format(*exits.values())
                name = f"{setup}, {low:.0%} to {high:.0%} of the curve, {young} to {old} s old; {sells}"
                found.append(Rule(name, (halves[0], halves[1])))
    return found


def show(rules: Sequence[Rule]) -> None:
    means = [rule.mean(0, 1) for rule in rules]
    print(f"{len(rules):,} rules have enough trades. Their median return is {statistics.median(means):+.1%}.")
    twice = sum(rule.mean(0) > 0 and rule.mean(1) > 0 for rule in rules)
    print(f"{sum(mean > 0 for mean in means)} gain over the whole tape, and {twice} in both of its halves.")
    for half, label in enumerate(("first", "second")):
        best = rules[max((rule.mean(half), place) for place, rule in enumerate(rules))[1]]
        print(f"\nBest in the {label} half: {best.name}")
        print(f"  there:             {describe(best.halves[half].rate())}")
        print(f"  in the other half: {describe(best.halves[1 - half].rate())}")
    print("\nBest over the whole tape, which nothing here tests:")
    for rule in sorted(rules, key=lambda rule: -rule.mean(0, 1))[:3]:
        print(f"  {rule.name}\n    {describe(rule.halves[0].plus(rule.halves[1]).rate())}")


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    options = Options.load(sys.argv[2:])
    with open_tape(Path(sys.argv[1])) as tape:
        samples = Samples(tape, options.market)
        asyncio.run(samples.collect(options.desk.hunt_interval, lambda _: None))
    if not (rules := search(samples, options)):
        sys.exit(f"the tape is too short: no rule has {LEAST_TRADES} trades in each half")
    show(rules)


if __name__ == "__main__":
    main()
