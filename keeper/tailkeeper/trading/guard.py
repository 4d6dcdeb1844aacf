"""The signing guard: is this message the intended trade, and nothing more?

It lists the accounts for itself rather than asking the builder, whose faults it is there to catch.
"""

import struct
from typing import Literal, NamedTuple

from solders.pubkey import Pubkey
from solders.system_program import ID as SYSTEM_PROGRAM

from tailkeeper.trading.envelope import Call, open_envelope
from tailkeeper.trading.reasons import Reason
from tailkeeper_sdk.pump import addresses, curve, swap
from tailkeeper_sdk.pump.addresses import PUMP_PROGRAM, SWAP_PROGRAM, volume_accumulator
from tailkeeper_sdk.tokens import (
    ATA_PROGRAM,
    CLOSE_ACCOUNT,
    CREATE_IDEMPOTENT,
    TOKEN_PROGRAM,
    TOKEN_PROGRAMS,
    WSOL,
    ata,
    wsol_ata,
)

_TRADE = struct.Struct("<8sQQ")
# By program as well as by discriminator: the two programs give the same ones to different instructions.
_SIDES = {
    (PUMP_PROGRAM, curve.SPEND): "buy",
    (PUMP_PROGRAM, curve.SELL): "sell",
    (SWAP_PROGRAM, swap.SELL): "sell",
}
_ROTATING = None  # pump.fun's buyback recipient, which the program checks against its own list


class Intent(NamedTuple):
    side: Literal["buy", "sell", "close"]
    wallet: Pubkey
    mint: Pubkey
    program: Pubkey
    """The mint's token program."""
    amount: int = 0
    """Lamports to spend, or tokens to sell."""
    least: int = 0
    """The least to get for it."""

    @property
    def token_account(self) -> Pubkey:
        return ata(self.wallet, self.mint, self.program)


def check(message: object, intent: Intent) -> Reason | None:
    calls = open_envelope(message, intent.wallet)
    if isinstance(calls, Reason):
        return calls
    for call in calls:
        if reason := _against(call, intent):
            return reason
    trades = sum(call.program in (PUMP_PROGRAM, SWAP_PROGRAM) for call in calls)
    return None if trades == (0 if intent.side == "close" else 1) else Reason.TRADE_COUNT


def _against(call: Call, intent: Intent) -> Reason | None:
    if call.program == SYSTEM_PROGRAM:
        return Reason.SYSTEM_PROGRAM
    if call.program in (PUMP_PROGRAM, SWAP_PROGRAM):
        return _against_trade(call, intent)
    if call.program == ATA_PROGRAM:
        return _against_create(call, intent)
    return _against_close(call, intent) if call.program in TOKEN_PROGRAMS else Reason.UNKNOWN_PROGRAM


def _against_trade(call: Call, intent: Intent) -> Reason | None:
    if len(call.data) != _TRADE.size or _SIDES.get((call.program, call.data[:8])) != intent.side:
        return Reason.UNKNOWN_INSTRUCTION
    expected = _curve_accounts(intent) if call.program == PUMP_PROGRAM else _pool_accounts(intent)
    if len(call.accounts) != len(expected):
        return Reason.WRONG_ACCOUNT
    if call.accounts[expected.index(intent.mint)] != intent.mint:
        return Reason.WRONG_MINT
    if any(want is not _ROTATING and want != got for want, got in zip(expected, call.accounts, strict=True)):
        return Reason.WRONG_ACCOUNT
    _, amount, least = _TRADE.unpack(call.data)
    if amount != intent.amount:
        return Reason.WRONG_AMOUNT
    return Reason.LOOSE_SLIPPAGE if least < intent.least else None


def _against_create(call: Call, intent: Intent) -> Reason | None:
    """A buy needs the coin's account, and a sale in the pool one for wrapped SOL."""
    if call.data != CREATE_IDEMPOTENT or intent.side == "close":
        return Reason.UNKNOWN_INSTRUCTION
    mint, program = (intent.mint, intent.program) if intent.side == "buy" else (WSOL, TOKEN_PROGRAM)
    if call.accounts[3:4] != [mint]:
        return Reason.WRONG_MINT
    expected = [
        intent.wallet,
        ata(intent.wallet, mint, program),
        intent.wallet,
        mint,
        SYSTEM_PROGRAM,
        program,
    ]
    return None if call.accounts == expected else Reason.WRONG_ACCOUNT


def _against_close(call: Call, intent: Intent) -> Reason | None:
    if call.data != CLOSE_ACCOUNT or intent.side == "buy":
        return Reason.UNKNOWN_INSTRUCTION
    closable = [intent.token_account, *([wsol_ata(intent.wallet)] if intent.side == "sell" else [])]
    if call.accounts[2:] != [intent.wallet] or call.accounts[0] not in closable:
        return Reason.WRONG_ACCOUNT
    return None if call.accounts[1] == intent.wallet else Reason.CLOSE_ELSEWHERE


def _curve_accounts(intent: Intent) -> list[Pubkey | None]:
    _, wallet, mint, program, *_ = intent
    venue = addresses.curve_address(mint)
    return [
        *(addresses.GLOBAL, mint, WSOL, program, TOKEN_PROGRAM),
        *(venue, ata(venue, mint, program), wsol_ata(venue)),
        *(wallet, intent.token_account, wsol_ata(wallet), volume_accumulator(PUMP_PROGRAM, wallet)),
        *(
            addresses.CURVE_FEE_CONFIG,
            _ROTATING,
            SYSTEM_PROGRAM,
            addresses.PUMP_EVENT_AUTHORITY,
            PUMP_PROGRAM,
        ),
    ]


def _pool_accounts(intent: Intent) -> list[Pubkey | None]:
    _, wallet, mint, program, *_ = intent
    venue = addresses.pool_address(mint)
    return [
        *(venue, wallet, addresses.GLOBAL_CONFIG, mint, WSOL),
        *(intent.token_account, wsol_ata(wallet), ata(venue, mint, program), wsol_ata(venue)),
        *(program, TOKEN_PROGRAM, SYSTEM_PROGRAM, volume_accumulator(SWAP_PROGRAM, wallet)),
        *(addresses.POOL_FEE_CONFIG, _ROTATING, addresses.SWAP_EVENT_AUTHORITY, SWAP_PROGRAM),
    ]
