"""Amounts as a person or a model reads them."""

from decimal import Decimal

from tailkeeper_sdk.pump.maths import TOKEN_UNIT
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL


def _rounded(amount: int, unit: int) -> str:
    """Whole units from 100 up, and three significant figures below."""
    value = Decimal(amount) / unit
    return f"{value:,.0f}" if value >= 100 else f"{Decimal(f'{value:.3g}').normalize():f}"


def sol(lamports: int) -> str:
    return f"{_rounded(lamports, LAMPORTS_PER_SOL)} SOL"


def tokens(base_units: int) -> str:
    return f"{_rounded(base_units, TOKEN_UNIT)} tokens"


def percent(bps: int) -> str:
    return f"{_rounded(bps, 100)}%"


def duration(seconds: int) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds // length} {unit}"
    return f"{seconds} s"
