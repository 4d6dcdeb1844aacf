"""The parts of the score: what each one measures, and how its tag reads."""

from collections.abc import Callable
from typing import NamedTuple

from tailkeeper.market.launch import Launch

MINUTE_S = 60


class Part(NamedTuple):
    name: str
    measure: Callable[[Launch, float], float | None]
    words: Callable[[float], str]
    knots: tuple[float, ...]
    """Points are set at these values, run straight between them, and stay level beyond."""
    split: float
    sides: tuple[str, str]
    """The tag without its number, under `split` and from it on. The record counts by these."""
    prior: tuple[float, ...] | None = None
    """The points of a part that price paths cannot measure: a judgement, and not a fit."""


def _sol(lamports: int | None) -> float | None:
    return None if lamports is None else lamports / 1e9


def _under_peak(launch: Launch, _: float) -> float | None:
    return 1 - launch.market_cap / launch.peak_cap if launch.market_cap and launch.peak_cap else None


def _age_words(seconds: float) -> str:
    return f"{seconds:.0f} s old" if seconds < 2 * MINUTE_S else f"{seconds / MINUTE_S:.0f} min old"


def _count(noun: str, plural: str) -> Callable[[float], str]:
    return lambda count: f"{count:.0f} {noun if count == 1 else plural}"


STAGE = Part(
    "stage",
    lambda launch, _: launch.progress,
    "{:.0%} of the curve".format,
    (0, 0.04, 0.12, 0.3, 0.7),
    0.5,
    ("early on the curve", "late on the curve"),
)
PARTS = (
    Part(
        "inflow",
        lambda launch, now: _sol(launch.net_sol(now, MINUTE_S)),
        "{:+.1f} SOL in the last minute".format,
        (-5, 0, 10),
        1,
        ("little or no SOL coming in", "SOL coming in"),
    ),
    Part(
        "steadiness",
        lambda launch, now: launch.steadiness(now, MINUTE_S),
        "traded in {:.0%} of the last minute".format,
        (0, 0.5, 1),
        0.8,
        ("trades in fits", "trades steadily"),
    ),
    STAGE,
    Part(
        "drawdown",
        _under_peak,
        "{:.0%} under its peak".format,
        (0, 0.3),
        0.2,
        ("near its peak", "off its peak"),
    ),
    Part(
        "age",
        lambda launch, now: None if launch.created_at is None else now - launch.created_at,
        _age_words,
        (30, 120, 360, 1_200),
        300,
        ("under five minutes old", "over five minutes old"),
    ),
    Part(
        "traders",
        lambda launch, _: launch.traders,
        _count("trader", "traders"),
        (5, 30, 100),
        30,
        ("few traders", "many traders"),
        prior=(-8, 0, 3),
    ),
    Part(
        "launch_buy",
        lambda launch, _: _sol(launch.launch_buy),
        "dev bought {:.1f} SOL at launch".format,
        (1, 3, 10),
        3,
        ("small launch buy", "large launch buy"),
        prior=(1, 0, -2),
    ),
    Part(
        "dev_holds",
        lambda launch, _: launch.dev_holds,
        "dev holds {:.1%}".format,
        (0, 0.05, 0.2),
        0.05,
        ("small dev bag", "large dev bag"),
        prior=(1, 0, -6),
    ),
    Part(
        "top_share",
        lambda launch, _: None if launch.mayhem else launch.top_share,
        "top ten wallets hold {:.0%}".format,
        (0.2, 0.3, 0.6),
        0.3,
        ("spread among wallets", "held by top wallets"),
        prior=(1, 0, -3),
    ),
    Part(
        "socials",
        lambda launch, _: None if launch.socials is None else len(launch.socials),
        _count("social link", "social links"),
        (0, 1, 3),
        1,
        ("no socials", "has socials"),
        prior=(-1, 0, 1),
    ),
    Part(
        "serial",
        lambda launch, _: launch.creator_launches,
        _count("other launch by its dev today", "other launches by its dev today"),
        (0, 5),
        1,
        ("first launch seen from its dev", "serial creator"),
        prior=(1, -2),
    ),
    Part(
        "copies",
        lambda launch, _: launch.ticker_copies,
        _count("earlier coin with its ticker", "earlier coins with its ticker"),
        (0, 3),
        1,
        ("original ticker", "copied ticker"),
        prior=(1, -2),
    ),
)
FITTED = tuple(part for part in PARTS if part.prior is None)
