"""Runs the fault simulation: see docs/simulation.md. It exits 1 if an invariant breaks."""

import argparse
import os
import sys
import time
from collections import Counter
from contextlib import nullcontext
from functools import partial

from tests.simulation.bugs import BUGS
from tests.simulation.run import prepared
from tests.simulation.stories import one_crash, soak, stormy_hour


def span(text):
    first, _, last = text.partition("-")
    if not (numbers := range(int(first), int(last or first) + 1)):
        raise ValueError(text)
    return numbers


def _arguments():
    parser = argparse.ArgumentParser("python -m tests.simulation", description=__doc__)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("seeds", nargs="*", type=span, default=[], help="an hour each, such as 7 or 0-999")
    what.add_argument("--crashes", nargs="?", type=span, const=True, metavar="SPAN", help="one at a time")
    what.add_argument("--soak", type=int, metavar="DAYS", help="a thin market with no faults")
    parser.add_argument("--bug", choices=BUGS, help="plant it, and stop at the first run that catches it")
    parser.add_argument("--verbose", action="store_true", help="tell each fault, with the keeper's log")
    return parser.parse_args()


def _runs(asked, play):
    if asked.soak:
        yield "soak", play(0, partial(soak, asked.soak))
    elif asked.crashes:
        every = range(1, play(0, partial(one_crash, None)).weather.points + 1)
        for point in every if asked.crashes is True else asked.crashes:
            yield f"crash {point}", play(0, partial(one_crash, point))
    for seed in (seed for seeds in asked.seeds for seed in seeds):
        yield f"seed {seed}", play(seed, stormy_hour)


def main():
    asked, runs, failed, struck, done = _arguments(), 0, 0, Counter(), Counter()
    catcher, planted = BUGS.get(asked.bug, (None, nullcontext()))
    with prepared(verbose=asked.verbose) as play, planted:
        for name, run in _runs(asked, play):
            runs, failed = runs + 1, failed + bool(run.broken)
            struck, done = struck + run.weather.struck, done + run.done
            print(
                f"{name}: {'BROKEN' if run.broken else 'ok'} (trace {run.node.trace.hexdigest()[:12]})",
                flush=True,
            )
            for invariant, how in run.broken.items():
                print(f"  {invariant}: {how}")
            if catcher in run.broken:
                break
    for title, counts in (("Faults that struck", struck), ("The keeper's transactions", done)):
        print(f"{title}: {', '.join(f'{name} {count}' for name, count in sorted(counts.items())) or 'none'}")
    print(f"{failed} of {runs} runs broke an invariant, in {time.process_time():.0f} s of processor time")
    return bool(failed)


if __name__ == "__main__":
    # A run may depend neither on the order of a set of strings, nor on an operator's settings.
    clean = {name: value for name, value in os.environ.items() if not name.startswith("TAILKEEPER_")}
    if (clean := clean | {"PYTHONHASHSEED": "0"}) != os.environ:
        os.execve(sys.executable, sys.orig_argv, clean)
    sys.exit(main())
