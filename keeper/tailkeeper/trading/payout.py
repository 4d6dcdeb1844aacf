"""The withdrawals' guard: is this message one transfer of the intended amount to the dev?"""

import struct
from typing import NamedTuple

from solders.pubkey import Pubkey
from solders.system_program import ID as SYSTEM_PROGRAM

from tailkeeper.trading.envelope import Call, open_envelope
from tailkeeper.trading.reasons import Reason
from tailkeeper_sdk.tokens import ATA_PROGRAM, CREATE_IDEMPOTENT, ata

_TRANSFER = 2
_TRANSFER_CHECKED = 12


class Asset(NamedTuple):
    mint: Pubkey
    program: Pubkey
    decimals: int


class Payout(NamedTuple):
    wallet: Pubkey
    dev: Pubkey
    amount: int
    """What the dev receives."""
    token: Asset | None = None


def check(message: object, payout: Payout) -> Reason | None:
    calls = open_envelope(message, payout.wallet)
    if isinstance(calls, Reason):
        return calls
    return None if calls == _expected(payout) else Reason.WRONG_PAYOUT


def _expected(payout: Payout) -> list[Call]:
    wallet, dev, amount, token = payout
    if token is None:
        return [Call(SYSTEM_PROGRAM, [wallet, dev], struct.pack("<IQ", _TRANSFER, amount))]
    mint, program, decimals = token
    source, target = ata(wallet, mint, program), ata(dev, mint, program)
    return [
        Call(ATA_PROGRAM, [wallet, target, dev, mint, SYSTEM_PROGRAM, program], CREATE_IDEMPOTENT),
        Call(
            program, [source, mint, target, wallet], struct.pack("<BQB", _TRANSFER_CHECKED, amount, decimals)
        ),
    ]
