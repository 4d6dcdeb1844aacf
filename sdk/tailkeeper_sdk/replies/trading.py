"""What an agent wallet shows. Tokens are counted in base units."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from tailkeeper_sdk.replies.coins import Mode, exactly
from tailkeeper_sdk.replies.desks import ExitReason, Rate

TradeKind = Literal["buy", "sell", "close", "withdrawal", "deposit", "income", "outflow"]
TradeStatus = Literal["pending", "landed", "failed", "expired"]
SaleReason = Literal[ExitReason, "graduated", "model"]


class Trade(Struct, frozen=True):
    """One line of a wallet's ledger, and the data of a `trade` event. The changes are the chain's own."""

    id: int
    desk: str
    at: float
    kind: TradeKind
    status: TradeStatus
    signature: str | None = None
    mint: str | None = None
    ticker: str | None = None
    call_id: int | None = None
    why: SaleReason | None = None
    lamports: int | None = None
    """The wallet's change, with the network's fee and any rent. None while it is pending."""
    tokens: int | None = None
    fee: int | None = None
    result: int | None = None
    """The profit or loss that it realised."""
    error: str | None = None


class PositionView(Struct, frozen=True):
    mint: str
    ticker: str
    tokens: int
    cost: int
    opened_at: float
    closes_at: float
    change: float | None
    """Of the price, since it was bought."""
    selling: SaleReason | None
    stuck: bool
    """Its sale has failed at the widest slippage, and is still being tried."""


class Withdrawable(Struct, frozen=True):
    principal: int
    earnings: int


class TokenView(Struct, frozen=True):
    mint: str
    decimals: int
    held: int
    withdrawable: int


class LimitsView(Struct, frozen=True):
    buy: int
    buy_share: float
    positions: int
    day: int
    day_used: int
    loss: int
    loss_used: int
    coin: int
    reserve: int
    slippage: float
    stop: float
    take: float
    take_share: float
    trail: float
    worst_day: int
    """The loss limit, and then every open position lost whole."""


class Obstacle(Struct, frozen=True):
    reason: str
    text: str


class WalletView(Struct, frozen=True):
    desk: str
    address: str
    dev: str
    mode: Mode
    cannot_arm: Obstacle | None
    cannot_buy: Obstacle | None
    """What would keep an armed desk from buying now."""
    balance: int
    """Equals principal + profit + income - invested."""
    principal: int
    profit: int
    income: int
    invested: int
    trading_sol: int
    unexplained: int
    """What the chain holds beyond the ledger, or under it, until its transactions are found."""
    withdrawable: Withdrawable
    locked_earnings: int
    next_unlock_at: float | None
    tokens: list[TokenView]
    positions: list[PositionView]
    limits: LimitsView
    record: Rate | None
    trades: list[Trade]
    """The latest, newest first."""


class Withdrawal(Struct, frozen=True, forbid_unknown_fields=True):
    """It always goes to the coin's dev."""

    key: Annotated[str, exactly("[A-Za-z0-9_-]{8,64}")]
    """Chosen by the caller. A request that repeats a key gets the first one's answer, and pays nothing."""
    amount: Annotated[int, Meta(gt=0)] | None = None
    """Lamports with the network's fee, or a token's base units. None takes all that can be withdrawn."""
    mint: Annotated[str, Meta(max_length=44)] | None = None
    """None for SOL."""


class Deposit(Struct, frozen=True, forbid_unknown_fields=True):
    lamports: Annotated[int, Meta(ge=1_000_000, le=10**15)]


class DepositTransfer(Struct, frozen=True, forbid_unknown_fields=True):
    transaction: Annotated[bytes, Meta(max_length=1232)]


class Deposited(Struct, frozen=True):
    signature: str
