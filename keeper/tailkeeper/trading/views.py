"""What the page and the API show of a wallet."""

from tailkeeper.market.market import Market
from tailkeeper.trading import funds, sales, withdrawals
from tailkeeper.trading.funds import DAY_S, LOCK_S
from tailkeeper.trading.limits import Limits, recent_loss, size_buy, trading_sol
from tailkeeper.trading.reasons import Reason
from tailkeeper.trading.switches import Switches
from tailkeeper.trading.wallet import Position, Wallet
from tailkeeper_sdk.pump.maths import BPS
from tailkeeper_sdk.replies.desks import Rate
from tailkeeper_sdk.replies.trading import LimitsView, Obstacle, PositionView, TokenView, Trade, WalletView


def change_of(mint: str, position: Position, market: Market, now: float) -> float | None:
    launch = market.get(mint)
    return (
        launch.market_cap / position.entry - 1
        if launch and launch.market_cap and launch.is_fresh(now)
        else None
    )


def wallet_view(
    wallet: Wallet,
    limits: Limits,
    switches: Switches,
    market: Market,
    now: float,
    *,
    unexplained: int,
    record: Rate | None,
    trades: list[Trade],
) -> WalletView:
    sol, size = wallet.sol, size_buy(wallet, limits, None, 0, now)
    locked = funds.within(sol.locked, LOCK_S, now)
    return WalletView(
        desk=wallet.desk,
        address=wallet.address,
        dev=wallet.dev,
        mode="calls" if wallet.armed_at is None else "live",
        cannot_arm=_obstacle(switches.against_arming()),
        cannot_buy=_obstacle(switches.against_buying() or (size if isinstance(size, Reason) else None)),
        balance=wallet.balance,
        principal=sol.principal,
        profit=sol.profit,
        income=sol.income,
        invested=wallet.invested,
        trading_sol=trading_sol(wallet, limits),
        unexplained=unexplained,
        withdrawable=withdrawals.sol(wallet, limits.reserve, now),
        locked_earnings=min(sum(lot.amount for lot in locked), sol.profit + sol.income),
        next_unlock_at=min((lot.at + LOCK_S for lot in locked), default=None),
        tokens=[
            TokenView(mint, token.decimals, token.funds.held, withdrawals.most(wallet, mint, 0, now))
            for mint, token in wallet.tokens.items()
            if token.funds.held
        ],
        positions=[_position(mint, held, limits, market, now) for mint, held in wallet.positions.items()],
        limits=_limits(wallet, limits, now),
        record=record,
        trades=trades,
    )


def _obstacle(reason: Reason | None) -> Obstacle | None:
    return Obstacle(reason.code, reason.value) if reason else None


def _position(mint: str, held: Position, limits: Limits, market: Market, now: float) -> PositionView:
    return PositionView(
        mint=mint,
        ticker=held.ticker,
        tokens=held.tokens,
        cost=held.cost + held.rent,
        opened_at=held.opened_at,
        closes_at=held.closes_at,
        change=change_of(mint, held, market, now),
        selling=held.wanted.why if held.wanted else None,
        stuck=sales.is_stuck(held, limits),
    )


def _limits(wallet: Wallet, limits: Limits, now: float) -> LimitsView:
    stop, take, take_share, trail = (bps / BPS for bps in limits.exits)
    return LimitsView(
        buy=limits.buy,
        buy_share=limits.share_bps / BPS,
        positions=limits.positions,
        day=limits.day,
        day_used=funds.total(wallet.buys, DAY_S, now),
        loss=limits.loss,
        loss_used=recent_loss(wallet, now),
        coin=limits.coin,
        reserve=limits.reserve,
        slippage=limits.slippage_bps / BPS,
        stop=stop,
        take=take,
        take_share=take_share,
        trail=trail,
        worst_day=limits.worst_day,
    )
