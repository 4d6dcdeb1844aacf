"""What a backtest found. SOL is in lamports, the coin in base units, and time in seconds since the launch."""

from msgspec import Struct


class Point(Struct, frozen=True, array_like=True):
    at: int
    price: int
    """Of a million tokens."""
    worth: int
    """The pot's SOL, the fees on their way to it, and what its coins would fetch in one sale before fees."""


class Act(Struct, frozen=True):
    at: int
    option: str
    size: int
    price: int
    did: str


class Run(Struct):
    points: list[Point] = []
    """The last is the end."""
    acts: list[Act] = []
    holds: dict[str, int] = {}
    """Decisions that were holds, by reason."""
    sleeps: dict[str, int] = {}
    """How often the coin went to sleep, by reason."""
    refusals: dict[str, int] = {}
    idle: int = 0
    """Steps that paid their bill and moved nothing."""
    cost: int = 0
    proceeds: int = 0
    burned: int = 0
    given: int = 0
    bills: int = 0


class Coin(Struct, frozen=True):
    name: str
    simulated: bool
    seconds: int
    agent: Run
    hold: Run
    """The same life, with an agent that always holds."""


class Backtest(Struct, frozen=True):
    script: str
    binary_hash: str
    model: str
    pot: int
    coins: list[Coin]
