"""What a market's script asks of the traders. `at` counts seconds from the script's start."""

from typing import NamedTuple

GRADUATION_CAP = 411e9  # lamports; just past the end of a curve


class Launch(NamedTuple):
    at: float
    coin: str  # any name that is unique on this chain: the mint's key is derived from it
    name: str
    symbol: str
    creator: str
    creator_tokens: int


class Move(NamedTuple):
    """Trade until the coin is worth `cap` lamports. Past the end of the curve, it graduates."""

    at: float
    coin: str
    cap: float


Cue = Launch | Move
