"""A little of the simulation, through its command. docs/simulation.md has the long runs."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.simulation.bugs import BUGS

# Plain, with a model, and with two keepers and the closer look.
SEEDS = 0, 3, 9


def simulate(*arguments):
    command = [sys.executable, "-m", "tests.simulation", *map(str, arguments)]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=False)
    assert not done.stderr
    return done.returncode, done.stdout


def assert_sound_and_busy(code, output):
    assert code == 0, output
    landed = re.search("The keeper's transactions: (.*)", output)[1]
    assert {"decide", "step", "buy", "sell", "transfer", "upkeep"} <= set(landed.split())


@pytest.fixture(scope="module")
def stormy_hours():
    return simulate(*SEEDS)


def test_a_few_seeds_break_no_invariant(stormy_hours):
    assert_sound_and_busy(*stormy_hours)


def test_a_seed_replays_alone_in_another_process(stormy_hours):
    traces = re.findall(r"seed \d+: .*", stormy_hours[1])
    assert len({line.split()[-1] for line in traces}) == len(SEEDS)
    assert simulate(SEEDS[-1])[1].splitlines()[0] == traces[-1]


def test_a_crash_at_each_moment_around_the_first_sweep_breaks_nothing():
    assert_sound_and_busy(*simulate("--crashes", "18-26"))


@pytest.mark.parametrize(
    ("bug", "runs"),
    [("send-before-write", ["0-99"]), ("reused-seq", ["0-99"]), ("no-fencing", range(19, 200, 10))],
)
def test_a_planted_bug_is_caught(bug, runs):
    code, output = simulate(*runs, "--bug", bug)
    assert (code, f"  {BUGS[bug][0]}: " in output) == (1, True)
