"""What a script may ask for: the facts and the numbers in each, and how many holders."""

from typing import Literal

FactName = Literal["price", "dip", "depth", "volume", "flow", "holders", "pot", "last"]

# A gap is 1 where the keeper could not follow part of that window, else 0.
_GAPS = ("hourGap", "dayGap")

NUMBERS: dict[FactName, tuple[str, ...]] = {
    "price": ("lamportsPerMillion", "hourBps", "dayBps", *_GAPS),
    "dip": ("hourBps", "dayBps", *_GAPS),
    "depth": ("lamports", "graduated"),
    "volume": ("hourLamports", "dayLamports", *_GAPS),
    "flow": ("hourLamports", "dayLamports", *_GAPS),
    "holders": ("count", "dayChange", "dayGap"),
    "pot": ("lamports", "tokens"),
    "last": ("option", "ageSecs", "dayLamports"),
}

MEASURES = tuple(f"{fact}.{number}" for fact, numbers in NUMBERS.items() for number in numbers)


def max_holders(*, swap_accounts: bool) -> int:
    """How many holders fit in a step's transaction, when its sender pays the fee."""
    return 5 if swap_accounts else 14
