"""The definitions behind the facts, which the keeper and a verifier must share."""

from tailkeeper_sdk.pump.maths import BPS, TOKEN_UNIT

HOUR = 3600
DAY = 24 * HOUR
# How finely each window is kept. It may reach back that much further than its name says.
WIDTH = {HOUR: 60, DAY: 900}


def price_of(sol: int, tokens: int) -> int:
    """Lamports for a million tokens, from the reserves."""
    return sol * 1_000_000 * TOKEN_UNIT // tokens


def change_bps(before: int, after: int) -> int:
    return after * BPS // max(before, 1) - BPS


def window_start(span: int, now: int) -> int:
    """Trades from this time on are in the last `HOUR` or `DAY`."""
    return (now - span) // WIDTH[span] * WIDTH[span]
