"""A market made up from a seed. Each coin's life depends only on the seed and its number."""

import heapq
import math
from collections.abc import Iterator
from itertools import count
from random import Random

from tailkeeper_sdk.localnet.market.cues import GRADUATION_CAP, Cue, Launch, Move
from tailkeeper_sdk.pump.maths import INITIAL_VIRTUAL_SOL, INITIAL_VIRTUAL_TOKENS, SUPPLY, TOKEN_UNIT

_LAUNCH_EVERY_S = 4
_LONGEST_LIFE_S = 1200
_FLOOR = INITIAL_VIRTUAL_SOL * SUPPLY / INITIAL_VIRTUAL_TOKENS
_GRADUATES, _RUNS = 0.04, 0.24  # the share of launches; far livelier than mainnet, so that a demo has a plot
_SERIAL_CREATORS = 5
_FIRST_WORDS = ("Amber", "Brisk", "Cosmic", "Dizzy", "Frosty", "Gentle", "Humble", "Jolly", "Lunar", "Mossy",
                "Noble", "Plucky", "Quiet", "Rusty", "Sleepy", "Tiny", "Velvet", "Witty")  # fmt: skip
_SECOND_WORDS = ("Badger", "Cactus", "Dumpling", "Ferret", "Gecko", "Heron", "Kettle", "Lantern", "Mango",
                 "Otter", "Pickle", "Quokka", "Radish", "Sloth", "Turnip", "Walrus", "Yak")  # fmt: skip

# A stretch of a coin's life: the market cap that it ends at, its seconds, and the seconds between trades.
_Leg = tuple[float, float, float]


def simulated(seed: int, after: float) -> Iterator[Cue]:
    """Endless, in time order, from just after `after`."""
    waiting: list[tuple[float, int, Cue]] = []
    order = count()
    for number in count(max(0, int((after - _LONGEST_LIFE_S) // _LAUNCH_EVERY_S))):
        while waiting and waiting[0][0] < number * _LAUNCH_EVERY_S:
            yield heapq.heappop(waiting)[2]
        for cue in _life(seed, number):
            if cue.at > after:
                heapq.heappush(waiting, (cue.at, next(order), cue))


def _life(seed: int, number: int) -> Iterator[Cue]:
    coin = f"seed {seed} coin {number}"
    rng = Random(coin)
    at = (number + rng.random()) * _LAUNCH_EVERY_S
    first, second = rng.choice(_FIRST_WORDS), rng.choice(_SECOND_WORDS)
    creator = f"serial {rng.randrange(_SERIAL_CREATORS)}" if rng.random() < 0.15 else coin
    bought = rng.randrange(2_000_000, 60_000_000) * TOKEN_UNIT
    yield Launch(at, coin, f"{first} {second}", (first[:3] + second[:4]).upper(), creator, bought)

    trend = _FLOOR / (1 - bought / INITIAL_VIRTUAL_TOKENS) ** 2
    for goal, seconds, gap in _legs(rng, trend):
        end, rate, wobble = at + seconds, math.log(goal / trend) / seconds, 0.0
        while (at := at + rng.expovariate(1 / gap) + 0.01) < end:
            wobble = 0.8 * wobble + rng.gauss(0, 0.025)
            yield Move(at, coin, max(_FLOOR, goal * math.exp(wobble - rate * (end - at))))
        at, trend = end, goal
        yield Move(at, coin, goal)


def _legs(rng: Random, start: float) -> list[_Leg]:
    between, fate = rng.uniform, rng.random()
    if fate < _GRADUATES:
        return [
            (between(70e9, 130e9), between(30, 60), 0.6),
            (between(60e9, 110e9), between(15, 30), 1),
            (GRADUATION_CAP, between(50, 150), 0.7),
            (between(450e9, 1200e9), between(40, 120), 1.5),
            (between(100e9, 400e9), between(200, 500), 6),
        ]
    if fate < _GRADUATES + _RUNS:
        peak = min(45e9 * math.exp(rng.expovariate(2)), 300e9)
        return [
            (peak, between(30, 120), 0.9),
            (peak * between(0.8, 1.05), between(10, 50), 1.5),
            (_FLOOR * between(1.02, 1.2), between(10, 60), 2),
            (_FLOOR, between(30, 120), 25),
        ]
    return [(start * between(1, 1.15), between(3, 25), 7), (_FLOOR, between(2, 40), 20)]
