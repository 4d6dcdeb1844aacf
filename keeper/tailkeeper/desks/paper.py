"""The trade that an armed desk would have made, paying fees, price impact and delay."""

from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from tailkeeper.desks.exits import ExitRules, exit_for
from tailkeeper_sdk.pump.maths import (
    BPS,
    USUAL_CURVE_FEES,
    NoQuote,
    Reserves,
    market_cap,
    quote_sell,
    quote_spend,
)
from tailkeeper_sdk.replies.desks import Ending


class PaperRules(NamedTuple):
    stake: int
    slippage_bps: int
    delay_s: float
    network_fee: int
    """Lamports for each transaction."""
    exits: ExitRules


class Paper(Struct, frozen=True, omit_defaults=True):
    """It starts as an order to buy. An order fills at the first price read once it is due."""

    due_at: float | None
    least_tokens: int = 0
    cost: int = 0
    tokens: int = 0
    proceeds: int = 0
    entry: int = 0
    peak: int = 0
    took_profit: bool = False
    selling: int = 0
    reason: Ending | None = None
    """Of the latest sale, or of there being no trade."""

    @property
    def settled(self) -> bool:
        return self.due_at is None and not self.tokens

    @property
    def return_bps(self) -> int | None:
        """None until it is sold, and when there was no trade to measure."""
        if not self.settled or self.reason in ("unfilled", "void"):
            return None
        return self.proceeds * BPS // self.cost - BPS


UNFILLED = Paper(None, reason="unfilled")
VOID = Paper(None, reason="void")


def cap_of(reserves: Reserves) -> int:
    return market_cap(reserves.sol, reserves.tokens) or 1


def order_buy(rules: PaperRules, reserves: Reserves, now: float) -> Paper:
    try:
        quoted = quote_spend(reserves, USUAL_CURVE_FEES, rules.stake).tokens
    except NoQuote:
        return UNFILLED
    return Paper(now + rules.delay_s, least_tokens=quoted * BPS // (BPS + rules.slippage_bps))


def advance(
    paper: Paper, rules: PaperRules, reserves: Reserves, *, read_at: float, now: float, closes_at: float
) -> Paper:
    """Fills the standing order, or else places the one that the exits ask for."""
    if paper.due_at is not None:
        if read_at < paper.due_at:
            return paper
        return _sell(paper, rules, reserves) if paper.tokens else _buy(paper, rules, reserves)
    if not paper.tokens:
        return paper
    price = cap_of(reserves)
    if price > paper.peak:
        paper = replace(paper, peak=price)
    wanted = exit_for(
        rules.exits,
        entry=paper.entry,
        peak=paper.peak,
        price=price,
        took_profit=paper.took_profit,
        now=now,
        closes_at=closes_at,
    )
    if wanted is None:
        return paper
    selling = paper.tokens * wanted.share_bps // BPS
    return replace(paper, due_at=now + rules.delay_s, selling=selling, reason=wanted.reason)


def graduate(paper: Paper, rules: PaperRules, final: Reserves) -> Paper:
    """The pool is not followed, so what is left is sold at the curve's last price."""
    if paper.settled:
        return paper
    if not paper.tokens:
        return UNFILLED
    return _sell(replace(paper, selling=paper.tokens, reason="graduated"), rules, final)


def _buy(paper: Paper, rules: PaperRules, reserves: Reserves) -> Paper:
    try:
        quote = quote_spend(reserves, USUAL_CURVE_FEES, rules.stake)
    except NoQuote:
        return UNFILLED
    if quote.tokens < paper.least_tokens:
        return UNFILLED
    price = cap_of(reserves)
    return Paper(None, cost=quote.lamports + rules.network_fee, tokens=quote.tokens, entry=price, peak=price)


def _sell(paper: Paper, rules: PaperRules, reserves: Reserves) -> Paper:
    """A sale takes whatever price it meets, as an exit that is retried with wider slippage does."""
    # A complete curve gives no quote, but its tokens are not worthless: they sell in the pool.
    priced = replace(reserves, for_sale=None)
    try:
        fetched = quote_sell(priced, USUAL_CURVE_FEES, paper.selling).lamports
    except NoQuote:
        fetched = 0
    return replace(
        paper,
        due_at=None,
        tokens=paper.tokens - paper.selling,
        proceeds=paper.proceeds + fetched - rules.network_fee,
        took_profit=True,
        selling=0,
    )
