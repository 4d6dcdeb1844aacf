"""Reading what a landed transaction did to a wallet, from its balances and never from its logs."""

import struct

from solders.pubkey import Pubkey
from solders.system_program import ID as SYSTEM_PROGRAM

from tailkeeper.trading.ledger import Fill, Transfer
from tailkeeper.trading.wallet import Order, Wallet
from tailkeeper_sdk.rpc import BadReply, Transaction
from tailkeeper_sdk.tokens import ata, wsol_ata

_TRANSFER = struct.Struct("<IQ")
_TRANSFER_TAG = 2


def fill_of(landed: Transaction, address: str, order: Order) -> Fill:
    fill = Fill(landed.slot, landed.lamports_gained(address), landed.meta.fee)
    if landed.meta.err is not None:
        return fill._replace(error=str(landed.meta.err)[:200])
    mint, kind = order.trade.mint, order.trade.kind
    if mint is None or order.program is None or kind == "close":
        return fill
    tokens = landed.tokens_gained(address, mint)
    if (tokens <= 0) if kind == "buy" else (tokens != -order.amount):
        raise BadReply("getTransaction: the RPC's token balances do not show the trade")
    wallet = Pubkey.from_string(address)
    own = ata(wallet, Pubkey.from_string(mint), Pubkey.from_string(order.program))
    return fill._replace(
        tokens=tokens,
        rent=landed.lamports_gained(str(own)),
        unwrapped=-landed.lamports_gained(str(wsol_ata(wallet))),
    )


def transfer_of(landed: Transaction, wallet: Wallet) -> Transfer:
    """Only a transfer from the dev's own wallet is a deposit. Signing a fee collection makes it none."""
    sent = (
        _TRANSFER.unpack(call.data)
        for call in landed.invocations(str(SYSTEM_PROGRAM))
        if call.accounts[:2] == [wallet.dev, wallet.address] and len(call.data) == _TRANSFER.size
    )
    deposited = sum(lamports for tag, lamports in sent if tag == _TRANSFER_TAG)
    return Transfer(landed.signature, landed.lamports_gained(wallet.address), deposited)
