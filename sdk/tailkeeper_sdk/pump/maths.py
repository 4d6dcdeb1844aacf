"""Prices and quotes in lamports and base units, rounded as the programs round them."""

from msgspec import Struct

from tailkeeper_sdk.errors import TailkeeperError

TOKEN_UNIT = 10**6
SUPPLY = 10**9 * TOKEN_UNIT
BPS = 10_000


class NoQuote(TailkeeperError):
    """The program would refuse this trade: nothing trades there, or the amount is dust or too large."""


class Reserves(Struct, frozen=True, gc=False):
    """What a curve or a pool prices against, the virtual part included."""

    sol: int
    tokens: int
    for_sale: int | None = None  # the tokens that a curve has left; None in a pool


class Fees(Struct, frozen=True, gc=False):
    lp_bps: int
    protocol_bps: int
    creator_bps: int


class Quote(Struct, frozen=True, gc=False):
    tokens: int
    lamports: int  # what the buyer pays or the seller receives, after fees and without rent
    swapped: int  # the lamports that are exchanged for the tokens
    lp_fee: int
    protocol_fee: int
    creator_fee: int


INITIAL_VIRTUAL_SOL = 30 * 10**9
INITIAL_VIRTUAL_TOKENS = 1_073_000_000 * TOKEN_UNIT
INITIAL_REAL_TOKENS = 793_100_000 * TOKEN_UNIT
LAUNCH_RESERVES = Reserves(INITIAL_VIRTUAL_SOL, INITIAL_VIRTUAL_TOKENS, INITIAL_REAL_TOKENS)
UNSOLD_TOKENS = INITIAL_VIRTUAL_TOKENS - INITIAL_REAL_TOKENS
# Where every ordinary curve ends. A mayhem curve may end elsewhere.
FINAL_RESERVES = Reserves(INITIAL_VIRTUAL_SOL * INITIAL_VIRTUAL_TOKENS // UNSOLD_TOKENS, UNSOLD_TOKENS, 0)
# For paper trades. A real trade takes its rates from `accounts.trade_fees`.
USUAL_CURVE_FEES = Fees(0, 95, 30)


def market_cap(sol: int, tokens: int, supply: int = SUPPLY) -> int | None:
    """In lamports, from the reserves. None for a migrated curve, whose reserves are all zero."""
    return sol * supply // tokens if tokens else None


def progress_bps(for_sale: int) -> int:
    """How much of the curve has been bought, from 0 to 10,000."""
    return max(0, (INITIAL_REAL_TOKENS - for_sale) * BPS // INITIAL_REAL_TOKENS)


def _charges(lamports: int, fees: Fees) -> tuple[int, int, int]:
    """Each fee is rounded up on its own."""
    return (
        -(-lamports * fees.lp_bps // BPS),
        -(-lamports * fees.protocol_bps // BPS),
        -(-lamports * fees.creator_bps // BPS),
    )


def _require_trade(reserves: Reserves, amount: int) -> None:
    if not reserves.sol or not reserves.tokens or reserves.for_sale == 0:
        raise NoQuote("nothing trades here: the curve is complete or the pool is empty")
    if amount <= 0:
        raise NoQuote("the amount is too small to trade")


def quote_buy(reserves: Reserves, fees: Fees, tokens: int) -> Quote:
    """The cost of exactly `tokens`."""
    _require_trade(reserves, tokens)
    if tokens > (reserves.for_sale or reserves.tokens - 1):
        raise NoQuote("not that many tokens are for sale")
    swapped, remainder = divmod(tokens * reserves.sol, reserves.tokens - tokens)
    if remainder or reserves.for_sale is not None:  # a pool rounds up; a curve always adds one
        swapped += 1
    charges = _charges(swapped, fees)
    return Quote(tokens, swapped + sum(charges), swapped, *charges)


def quote_spend(reserves: Reserves, fees: Fees, lamports: int) -> Quote:
    """What at most `lamports` buy, fees included.

    A budget that would buy out a curve is quoted for the tokens that are left. Send that one as a `buy`:
    a `spend` would carry on into the future pool.
    """
    swapped = lamports * BPS // (BPS + fees.lp_bps + fees.protocol_bps + fees.creator_bps)
    charges = _charges(swapped, fees)
    swapped = min(swapped, lamports - sum(charges))
    _require_trade(reserves, swapped)
    tokens = (swapped - 1) * reserves.tokens // (reserves.sol + swapped - 1)
    _require_trade(reserves, tokens)
    if reserves.for_sale is not None and tokens > reserves.for_sale:
        return quote_buy(reserves, fees, reserves.for_sale)
    return Quote(tokens, swapped + sum(charges), swapped, *charges)


def quote_sell(reserves: Reserves, fees: Fees, tokens: int) -> Quote:
    """What `tokens` fetch. The program also refuses to pay out more than the SOL that is really there."""
    _require_trade(reserves, tokens)
    swapped = tokens * reserves.sol // (reserves.tokens + tokens)
    charges = _charges(swapped, fees)
    if swapped < sum(charges):
        raise NoQuote("the fees would be more than the sale")
    return Quote(tokens, swapped - sum(charges), swapped, *charges)
