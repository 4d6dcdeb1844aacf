"""From the dev's request to a stored withdrawal."""

from msgspec.structs import replace
from solders.pubkey import Pubkey
from sqlalchemy import Connection

from tailkeeper.store import trade_writes, trades
from tailkeeper.trading import build, withdrawals
from tailkeeper.trading.books import Books
from tailkeeper.trading.build import Budget
from tailkeeper.trading.payout import Asset, Payout
from tailkeeper.trading.reasons import Reason, refuse
from tailkeeper.trading.signing import Signer
from tailkeeper.trading.wallet import Order, Wallet
from tailkeeper_sdk.replies.trading import Trade, Withdrawal
from tailkeeper_sdk.rpc import Sender


class Paying:
    def __init__(self, books: Books, signer: Signer, sender: Sender) -> None:
        self._books = books
        self._signer = signer
        self._sender = sender

    async def withdraw(self, desk: str, request: Withdrawal) -> Trade:
        """Returns once it is stored, and so will be sent."""
        books, key = self._books, f"withdrawal {request.key}"
        async with books.turn(desk) as wallet:
            if earlier := await books.database.read(trades.answered, desk, key):
                return earlier
            self._signer.require_able(wallet)
            order = await self._prepare(wallet, request)

            def begin(connection: Connection, stored: Wallet) -> Wallet:
                now, reserve = books.clock.now(), books.limits.reserve
                refuse(withdrawals.check(stored, request.mint, order.amount, reserve, now))
                planned = replace(order, free_principal=withdrawals.sol(stored, reserve, now).principal)
                return trade_writes.begin(connection, stored, planned, key)

            return (await books.change(desk, begin)).pending[order.signed.signature].trade

    async def _prepare(self, wallet: Wallet, request: Withdrawal) -> Order:
        mint, reserve, now = request.mint, self._books.limits.reserve, self._books.clock.now()
        amount = request.amount or withdrawals.most(wallet, mint, reserve, now)
        refuse(withdrawals.check(wallet, mint, amount, reserve, now))
        units = build.TOKEN_UNITS if mint else build.TRANSFER_UNITS
        budget = Budget.of(await self._sender.terms(), units, wallet.revision)
        asset = _asset(wallet, mint) if mint else None
        received = amount if asset else amount - budget.fee
        refuse(Reason.TOO_SMALL if received <= 0 else None)
        payout = Payout(Pubkey.from_string(wallet.address), Pubkey.from_string(wallet.dev), received, asset)
        signed, slot = await self._signer.withdrawal(wallet, amount, asset, build.pay(payout), budget)
        trade = Trade(0, wallet.desk, now, "withdrawal", "pending", mint=mint)
        return Order(trade, signed, slot, amount, str(asset.program) if asset else None)


def _asset(wallet: Wallet, mint: str) -> Asset:
    token = wallet.tokens[mint]
    return Asset(Pubkey.from_string(mint), Pubkey.from_string(token.program), token.decimals)
