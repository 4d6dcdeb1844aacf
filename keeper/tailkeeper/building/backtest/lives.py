"""The coins that a backtest runs over. A life is the SOL that other traders have put in, over time."""

import math
from bisect import bisect_right
from collections import Counter
from itertools import cycle, islice
from random import Random
from typing import NamedTuple

from tailkeeper_sdk.decisions.measures import DAY, HOUR
from tailkeeper_sdk.pump.maths import INITIAL_VIRTUAL_SOL
from tailkeeper_sdk.tape import Graduated, Launched, Priced, Tape
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL

LEAST_MOVES = 30
_AT_GRADUATION = 85_010_000_000


class Move(NamedTuple):
    at: int  # seconds since the launch
    net: int  # lamports: all that was bought, less all that was sold


class Life(NamedTuple):
    name: str
    simulated: bool
    seconds: int
    moves: list[Move]


class _Stage(NamedTuple):
    hour: float
    net_sol: float
    gap_s: float  # between trades, on average


_SHAPES: dict[str, list[tuple[float, float, float]]] = {
    "swings": [(0, 0, 20), (1, 25, 60), (24, 40, 300), (72, 20, 600), (120, 45, 400), (168, 30, 900)],
    "graduates": [(0, 0, 15), (1, 40, 60), (6, 90, 120), (24, 220, 300), (72, 120, 600), (168, 90, 1200)],
    "fades": [(0, 0, 10), (0.5, 45, 20), (3, 20, 200), (24, 6, 2000), (72, 2, 9000), (168, 0.5, 30_000)],
}


def simulated(count: int, seed: int, days: float) -> list[Life]:
    """Each is noise around one of three drawn shapes, and depends only on the seed and its number."""
    shapes = enumerate(islice(cycle(_SHAPES), count), 1)
    return [_made_up(f"{shape} {seed}.{number}", shape, round(days * DAY)) for number, shape in shapes]


def _made_up(name: str, shape: str, seconds: int) -> Life:
    rng, stages = Random(name), [_Stage(*stage) for stage in _SHAPES[shape]]
    moves, at, wobble = list[Move](), 1, 0.0
    while at < seconds:
        trend = _between(stages, at / HOUR)
        wobble = 0.97 * wobble + rng.gauss(0, 0.018)
        reserve = (INITIAL_VIRTUAL_SOL + trend.net_sol * LAMPORTS_PER_SOL) * math.exp(wobble)
        moves.append(Move(at, max(0, round(reserve) - INITIAL_VIRTUAL_SOL)))
        at += 1 + int(rng.expovariate(1 / trend.gap_s))
    return Life(name, True, seconds, moves)


def _between(stages: list[_Stage], hour: float) -> _Stage:
    index = bisect_right([stage.hour for stage in stages], hour)
    before, after = stages[index - 1], stages[index]
    part = (hour - before.hour) / (after.hour - before.hour)
    return _Stage(*(first + (last - first) * part for first, last in zip(before, after, strict=True)))


def recorded(tape: Tape, count: int, seed: int) -> list[Life]:
    """Drawn at random from the ordinary coins that traded enough for an agent to have a say."""
    prices: Counter[str] = Counter()
    mayhem = set()
    for event in tape:
        if isinstance(event, Launched | Priced) and event.mayhem:
            mayhem.add(event.mint)
        if isinstance(event, Priced):
            prices[event.mint] += 1
    lively = sorted(mint for mint, seen in prices.items() if seen >= LEAST_MOVES and mint not in mayhem)
    paths: dict[str, list[tuple[float, int]]] = {
        mint: [] for mint in Random(seed).sample(lively, min(count, len(lively)))
    }
    for event in tape:
        if isinstance(event, Priced) and event.mint in paths:
            paths[event.mint].append((event.at, max(0, event.virtual_sol - INITIAL_VIRTUAL_SOL)))
        elif isinstance(event, Graduated) and event.mint in paths:
            paths[event.mint].append((event.at, _AT_GRADUATION))
    return [_from_path(mint, path) for mint, path in paths.items()]


def _from_path(mint: str, path: list[tuple[float, int]]) -> Life:
    moves = [Move(1 + int(at - path[0][0]), net) for at, net in path]
    return Life(mint, False, moves[-1].at + 1, moves)
