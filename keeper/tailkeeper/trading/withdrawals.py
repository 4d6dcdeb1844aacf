"""What the dev may take out of the wallet now."""

from msgspec.structs import replace

from tailkeeper.trading import funds
from tailkeeper.trading.reasons import Reason
from tailkeeper.trading.wallet import Wallet
from tailkeeper_sdk.replies.trading import Withdrawable

WALLET_RENT = 890_880  # at the highest rate that a cluster has charged
TOKEN_COST = 3_000_000  # the fee, and the rent of the dev's token account


def sol(wallet: Wallet, reserve: int, now: float) -> Withdrawable:
    """While a position is open the reserve stays too, to pay for selling it."""
    free = funds.withdrawable(wallet.sol, wallet.invested + reserve if wallet.positions else 0, now)
    most = min(free.principal + free.earnings, wallet.balance)
    if 0 < wallet.balance - most < WALLET_RENT:
        most = wallet.balance - WALLET_RENT
    most = max(most, 0)
    return replace(free, principal=min(free.principal, most), earnings=max(most - free.principal, 0))


def most(wallet: Wallet, mint: str | None, reserve: int, now: float) -> int:
    if mint is None:
        free = sol(wallet, reserve, now)
        return free.principal + free.earnings
    token = wallet.tokens.get(mint)
    return funds.withdrawable(token.funds, 0, now).earnings if token else 0


def check(wallet: Wallet, mint: str | None, amount: int, reserve: int, now: float) -> Reason | None:
    if not 0 < amount <= most(wallet, mint, reserve, now):
        return Reason.NOT_WITHDRAWABLE
    if mint:
        # The dev can close that account and keep its rent, so the rent is a withdrawal too.
        return Reason.NO_SOL_FOR_FEES if most(wallet, None, reserve, now) < TOKEN_COST else None
    return Reason.LEAVES_DUST if 0 < wallet.balance - amount < WALLET_RENT else None
