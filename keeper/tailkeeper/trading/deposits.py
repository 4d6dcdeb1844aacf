"""A deposit made from the coin's page. It is a plain transfer, which the dev's own wallet signs."""

import asyncio

from solders.pubkey import Pubkey
from solders.transaction import Transaction

from tailkeeper.trading import build
from tailkeeper.trading.payout import Payout
from tailkeeper.trading.reasons import Reason, Refused
from tailkeeper.trading.wallet import Wallet
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.rpc import Expired, Sender, Signed, TransactionFailed

_UNITS = 5_000  # with room for the checks that some wallets add
_LANDING_S = 120


async def unsigned(sender: Sender, wallet: Wallet, lamports: int) -> bytes:
    dev = Pubkey.from_string(wallet.dev)
    transfer = build.pay(Payout(dev, Pubkey.from_string(wallet.address), lamports))
    return bytes(Transaction.new_unsigned(sender.message(transfer, dev, await sender.terms(), _UNITS)))


async def land(sender: Sender, wallet: Wallet, raw: bytes) -> str:
    """Gives its signature. The ledger learns of it from the chain, as of any other transfer."""
    try:
        transaction = Transaction.from_bytes(raw)
    except ValueError:
        raise BadInput("that is not a transaction") from None
    keys = [str(key) for key in transaction.message.account_keys]
    if keys[:1] != [wallet.dev] or wallet.address not in keys or transaction.verify_with_results() != [True]:
        raise BadInput("that is not a transfer to this coin's wallet, signed by its dev")
    # Its blockhash is no newer than the present one, so it dies no later.
    signed = Signed(str(transaction.signatures[0]), raw, (await sender.terms()).last_valid_height)
    try:
        async with asyncio.timeout(_LANDING_S):
            failed = (await sender.land(signed)).err is not None
    except (TransactionFailed, Expired):
        failed = True
    except TimeoutError:
        raise Refused(Reason.DEPOSIT_UNSEEN) from None
    if failed:
        raise Refused(Reason.DEPOSIT_FAILED)
    return signed.signature
