"""How a wallet's books change: by its own orders, and by what others send it."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from tailkeeper.trading import funds, sales
from tailkeeper.trading.funds import DAY_S, Dated, within
from tailkeeper.trading.limits import Limits, recent_loss
from tailkeeper.trading.wallet import Order, Position, Sale, Token, Wallet
from tailkeeper_sdk.replies.trading import Trade, TradeKind
from tailkeeper_sdk.tokens import WSOL

MOST_FAILURES = 5
FAILING_S = 3_600


class Fill(NamedTuple):
    """What a landed transaction did to the wallet."""

    slot: int
    lamports: int
    fee: int
    tokens: int = 0
    rent: int = 0
    """What the coin's token account gained."""
    unwrapped: int = 0
    """Wrapped SOL that was there before, and came out when a sale closed its account."""
    error: str | None = None


class Transfer(NamedTuple):
    """A change of the balance that no order made."""

    signature: str | None
    lamports: int
    deposited: int = 0
    """The part that the dev sent."""


class Booked(NamedTuple):
    wallet: Wallet
    trade: Trade


def with_position(wallet: Wallet, mint: str, step: Callable[[Position], Position]) -> Wallet:
    """Changes nothing if the position has been closed meanwhile."""
    position = wallet.positions.get(mint)
    return replace(wallet, positions={**wallet.positions, mint: step(position)}) if position else wallet


def begin(wallet: Wallet, order: Order) -> Wallet:
    if (why := order.trade.why) and order.trade.mint:
        wallet = with_position(
            wallet, order.trade.mint, lambda held: sales.want(held, Sale(why, order.amount))
        )
    pending = {**wallet.pending, order.signed.signature: order}
    return replace(wallet, pending=pending, revision=wallet.revision + 1)


def settle(wallet: Wallet, signature: str, fill: Fill | None, limits: Limits, now: float) -> Booked:
    """Ends a pending order. There is no fill if it never landed."""
    order = wallet.pending[signature]
    trade = order.trade
    pending = {key: each for key, each in wallet.pending.items() if key != signature}
    wallet = replace(wallet, pending=pending, revision=wallet.revision + 1)
    if fill is None:
        expired = replace(trade, status="expired", lamports=0, tokens=0, fee=0)
        return Booked(count_failure(wallet, trade.kind, trade.mint, now), expired)
    wallet, result = _apply(replace(wallet, slot=max(wallet.slot, fill.slot)), order, fill, now)
    if result is not None:
        wallet = _realise(wallet, result, limits, now)
    status = "failed" if fill.error else "landed"
    changes = {"lamports": fill.lamports, "tokens": fill.tokens, "fee": fill.fee}
    return Booked(wallet, replace(trade, status=status, result=result, error=fill.error, **changes))


def count_failure(wallet: Wallet, kind: TradeKind, mint: str | None, now: float) -> Wallet:
    if kind == "sell" and mint:
        return with_position(wallet, mint, lambda held: replace(held, failures=held.failures + 1))
    if kind != "buy":
        return wallet
    if wallet.failures + 1 < MOST_FAILURES:
        return replace(wallet, failures=wallet.failures + 1)
    return replace(wallet, failures=0, failing_until=now + FAILING_S)


def receive(wallet: Wallet, transfer: Transfer, now: float) -> Booked:
    deposited = max(min(transfer.deposited, transfer.lamports), 0)
    sol = funds.receive(funds.deposit(wallet.sol, deposited), transfer.lamports - deposited, now)
    kind: TradeKind = "deposit" if deposited else "income" if transfer.lamports > 0 else "outflow"
    trade = Trade(0, wallet.desk, now, kind, "landed", transfer.signature, lamports=transfer.lamports)
    return Booked(replace(wallet, sol=sol, revision=wallet.revision + 1), trade)


def count_token(
    wallet: Wallet, mint: str, token: Token, held: int, limits: Limits, now: float
) -> Booked | None:
    """Squares the books with a token account. What it holds beyond the desk's position is earnings."""
    token, position = wallet.tokens.get(mint, token), wallet.positions.get(mint)
    bought = position.tokens if position else 0
    if not (change := held - bought - token.funds.held):
        return None
    result = None
    if held < bought:
        wallet, cost = _reduce(wallet, mint, bought - held)
        wallet, result = _realise(wallet, -cost, limits, now), -cost
    earned = funds.receive(token.funds, max(held - bought, 0) - token.funds.held, now)
    tokens = {**wallet.tokens, mint: replace(token, funds=earned)}
    kind: TradeKind = "income" if change > 0 else "outflow"
    trade = Trade(0, wallet.desk, now, kind, "landed", mint=mint, lamports=0, tokens=change, result=result)
    return Booked(replace(wallet, tokens=tokens, revision=wallet.revision + 1), trade)


def _apply(wallet: Wallet, order: Order, fill: Fill, now: float) -> tuple[Wallet, int | None]:
    """Also gives the trading result, if there is one."""
    kind, mint = order.trade.kind, order.trade.mint
    if kind == "withdrawal":
        return _withdraw(wallet, order, fill, now), None
    if fill.error or mint is None:
        return count_failure(wallet, kind, mint, now), fill.lamports
    if kind == "buy":
        return _open(wallet, mint, order, fill, now), None
    if kind == "sell":
        return _sell(wallet, mint, order, fill, now)
    return replace(wallet, sol=funds.receive(wallet.sol, fill.lamports, now)), None


def _open(wallet: Wallet, mint: str, order: Order, fill: Fill, now: float) -> Wallet:
    quoted, ticker, program = order.quoted, order.trade.ticker, order.program
    assert quoted and ticker and program  # noqa: PT018
    entry = max(quoted.cap * quoted.tokens // fill.tokens, 1)
    cost = -fill.lamports - fill.rent
    opened_at = max(now, order.trade.at)  # so that a clock that was set back meanwhile shows
    position = Position(
        ticker, program, fill.tokens, cost, fill.rent, entry, entry, opened_at, quoted.closes_at, fill.slot
    )
    buys = (*within(wallet.buys, DAY_S, now), Dated(now, order.amount))
    return replace(wallet, positions={**wallet.positions, mint: position}, buys=buys, failures=0)


def _sell(wallet: Wallet, mint: str, order: Order, fill: Fill, now: float) -> tuple[Wallet, int]:
    def sold(held: Position) -> Position:
        # A larger sale that was asked for meanwhile goes on, for what it still lacks.
        lacking = min(held.wanted.tokens + fill.tokens, held.tokens) if held.wanted else 0
        wanted = held.wanted._replace(tokens=lacking) if held.wanted and lacking >= sales.DUST else None
        took_profit = held.took_profit or order.trade.why == "take_profit"
        return replace(held, wanted=wanted, took_profit=took_profit, failures=0)

    # The accounts that it closed also give up whatever SOL others had put into them.
    given = fill.unwrapped + max(-fill.rent - wallet.positions[mint].rent, 0)
    wallet, cost = _reduce(_unwrap(wallet, fill.unwrapped, now), mint, -fill.tokens)
    wallet = replace(with_position(wallet, mint, sold), sol=funds.receive(wallet.sol, given, now))
    return wallet, fill.lamports - given - cost


def _unwrap(wallet: Wallet, lamports: int, now: float) -> Wallet:
    if (wrapped := wallet.tokens.get(str(WSOL))) is None:
        return wallet
    left = funds.receive(wrapped.funds, -min(lamports, wrapped.funds.held), now)
    return replace(wallet, tokens={**wallet.tokens, str(WSOL): replace(wrapped, funds=left)})


def _reduce(wallet: Wallet, mint: str, tokens: int) -> tuple[Wallet, int]:
    """Takes tokens out of a position, and gives what they cost. The rent goes with the last of them."""
    positions = dict(wallet.positions)
    held = positions.pop(mint)
    cost = held.cost + held.rent
    if tokens < held.tokens:
        cost = held.cost * tokens // held.tokens
        positions[mint] = replace(held, tokens=held.tokens - tokens, cost=held.cost - cost)
    return replace(wallet, positions=positions), cost


def _withdraw(wallet: Wallet, order: Order, fill: Fill, now: float) -> Wallet:
    wallet = replace(wallet, sol=funds.pay_out(wallet.sol, -fill.lamports, order.free_principal, now))
    if (mint := order.trade.mint) is None:
        return wallet
    token = wallet.tokens[mint]
    paid = replace(token, funds=funds.pay_out(token.funds, -fill.tokens, 0, now))
    return replace(wallet, tokens={**wallet.tokens, mint: paid})


def _realise(wallet: Wallet, result: int, limits: Limits, now: float) -> Wallet:
    results = (*within(wallet.results, DAY_S, now), Dated(now, result))
    wallet = replace(wallet, sol=funds.realise(wallet.sol, result, now), results=results)
    tripped = result < 0 and recent_loss(wallet, now) >= limits.loss
    return replace(wallet, losing_until=now + DAY_S) if tripped else wallet
