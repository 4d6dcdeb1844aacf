"""What an armed desk writes in its log."""

from decimal import Decimal

from tailkeeper.alerts import Alert
from tailkeeper.trading import sales
from tailkeeper.trading.limits import Limits
from tailkeeper.trading.reasons import Reason
from tailkeeper.trading.wallet import Wallet
from tailkeeper_sdk.replies.trading import SaleReason, Trade

SALE_REASONS: dict[SaleReason, str] = {
    "stop": "stop loss",
    "take_profit": "taking profit",
    "trail": "trailing stop",
    "window": "the window ended",
    "graduated": "it graduated",
    "model": "the model's choice",
}


def sol(lamports: int) -> str:
    """Exact, without trailing zeros."""
    return f"{Decimal(lamports).scaleb(-9).normalize():f}"


def traded(trade: Trade) -> str | None:
    if trade.kind not in ("buy", "sell") or trade.lamports is None:
        return None
    if trade.status != "landed":
        cause = Reason.FAILED if trade.status == "failed" else Reason.EXPIRED
        return not_traded(trade.kind, trade.ticker, cause)
    if trade.why:
        return f"Sold ${trade.ticker} for {sol(trade.lamports)} SOL: {SALE_REASONS[trade.why]}"
    return f"Bought ${trade.ticker} for {sol(-trade.lamports)} SOL, with fees and rent"


def not_traded(kind: str, ticker: str | None, why: Reason) -> str:
    return f"Did not {kind} ${ticker}: {why.value}"


def alerts(before: Wallet, after: Wallet, limits: Limits, now: float) -> list[tuple[Alert, str]]:
    """What a change has newly brought about that somebody should look at."""
    found = [
        (
            Alert.FAILING_EXITS,
            f"${held.ticker} did not sell even at the widest slippage. The desk keeps trying",
        )
        for mint, held in after.positions.items()
        if sales.is_stuck(held, limits) and not sales.is_stuck(before.positions.get(mint, held), limits)
    ]
    if before.losing_until <= now < after.losing_until:
        found.append((Alert.LIMIT, f"Buying has stopped: {Reason.LOSS_LIMIT.value}"))
    if before.failing_until <= now < after.failing_until:
        found.append((Alert.LIMIT, f"Buying has stopped: {Reason.FAILING.value}"))
    return found
