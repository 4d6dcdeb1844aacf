"""All that is known of one agent wallet. It is stored whole, so a new field needs a default."""

from typing import NamedTuple

from msgspec import Struct

from tailkeeper.trading.funds import Funds, Recent
from tailkeeper_sdk.replies.trading import SaleReason, Trade
from tailkeeper_sdk.rpc import Signed


class Sale(NamedTuple):
    why: SaleReason
    tokens: int


class Position(Struct, frozen=True):
    ticker: str
    program: str
    """The mint's token program."""
    tokens: int
    cost: int
    """Of the tokens that are left, with the fees of buying them."""
    rent: int
    entry: int
    """The market cap that it was bought at, like `peak`."""
    peak: int
    opened_at: float
    closes_at: float
    slot: int
    took_profit: bool = False
    wanted: Sale | None = None
    """A sale that stands until it lands."""
    failures: int = 0


class Token(Struct, frozen=True):
    """Earnings in a token."""

    program: str
    decimals: int
    funds: Funds = Funds()


class Quoted(Struct, frozen=True):
    """What a buy expects."""

    cap: int
    tokens: int
    closes_at: float


class Order(Struct, frozen=True):
    """A signed transaction whose fate is not known yet."""

    trade: Trade
    signed: Signed
    slot: int
    """It cannot have landed before this one."""
    amount: int = 0
    """Lamports to spend or withdraw, or tokens to sell or withdraw."""
    program: str | None = None
    quoted: Quoted | None = None
    free_principal: int = 0


class Wallet(Struct, frozen=True):
    desk: str
    address: str
    dev: str
    armed_at: float | None = None
    sol: Funds = Funds()
    tokens: dict[str, Token] = {}
    positions: dict[str, Position] = {}
    pending: dict[str, Order] = {}
    buys: Recent = ()
    results: Recent = ()
    losing_until: float = 0
    failing_until: float = 0
    failures: int = 0
    """Buys that have failed in a row."""
    revision: int = 0
    """Rises whenever money moves, so that a count of the wallet can tell that it is out of date."""
    slot: int = 0
    """The latest that the ledger reflects. An older read of the chain is of no use."""
    booked_slot: int = 0
    """Every transaction up to this slot is in the ledger."""

    @property
    def invested(self) -> int:
        return sum(position.cost + position.rent for position in self.positions.values())

    @property
    def balance(self) -> int:
        """The lamports that the chain should show."""
        return self.sol.held - self.invested

    @property
    def busy(self) -> bool:
        """Only one order that spends is in flight at a time. Sales never wait for it."""
        return any(order.trade.kind != "sell" for order in self.pending.values())

    def is_selling(self, mint: str) -> bool:
        return any((order.trade.kind, order.trade.mint) == ("sell", mint) for order in self.pending.values())
