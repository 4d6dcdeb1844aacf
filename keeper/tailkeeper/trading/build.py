"""Unsigned messages. Nothing here can reach a key, and the guards trust none of it."""

import struct
from typing import NamedTuple

from solders.compute_budget import set_compute_unit_limit, set_compute_unit_price
from solders.instruction import Instruction
from solders.message import Message
from solders.pubkey import Pubkey
from solders.system_program import transfer

from tailkeeper.trading.envelope import MAX_PRIORITY_FEE
from tailkeeper.trading.guard import Intent
from tailkeeper.trading.payout import Payout
from tailkeeper.trading.venue import Venue
from tailkeeper_sdk.pump import curve, swap
from tailkeeper_sdk.pump.accounts import Global
from tailkeeper_sdk.rpc.sender import Terms
from tailkeeper_sdk.tokens import (
    TOKEN_PROGRAM,
    WSOL,
    ata,
    close_ata,
    create_ata,
    paying,
    readonly,
    unwrap,
    writable,
)

TRADE_UNITS = 200_000
TOKEN_UNITS = 100_000
TRANSFER_UNITS = 1_000
_TRANSFER_CHECKED = 12


class Budget(NamedTuple):
    terms: Terms
    units: int

    @classmethod
    def of(cls, terms: Terms, units: int, revision: int) -> "Budget":
        """The odd units keep two equal orders under one blockhash from being the same transaction."""
        units += revision % 997
        return cls(terms._replace(unit_price=min(terms.unit_price, MAX_PRIORITY_FEE * 10**6 // units)), units)

    @property
    def fee(self) -> int:
        return self.terms.fee(1, self.units)

    def message(self, instructions: list[Instruction], payer: Pubkey) -> Message:
        budget = [set_compute_unit_limit(self.units), set_compute_unit_price(self.terms.unit_price)]
        return Message.new_with_blockhash([*budget, *instructions], payer, self.terms.blockhash)


def buy(intent: Intent, settings: Global) -> list[Instruction]:
    _, wallet, mint, program, lamports, least = intent
    return [
        create_ata(wallet, wallet, mint, program),
        curve.spend(settings, mint, wallet, program, lamports=lamports, min_tokens=least),
    ]


def sell(intent: Intent, venue: Venue) -> list[Instruction]:
    _, wallet, mint, program, tokens, least = intent
    closing = close(intent) if tokens == venue.held else []
    if isinstance(venue.settings, Global):
        return [
            curve.sell(venue.settings, mint, wallet, program, tokens=tokens, min_lamports=least),
            *closing,
        ]
    return [
        create_ata(wallet, wallet, WSOL, TOKEN_PROGRAM),
        swap.sell(venue.settings, mint, wallet, program, tokens=tokens, min_lamports=least),
        unwrap(wallet),
        *closing,
    ]


def close(intent: Intent) -> list[Instruction]:
    return [close_ata(intent.wallet, intent.mint, intent.program)]


def pay(payout: Payout) -> list[Instruction]:
    wallet, dev, amount, token = payout
    if token is None:
        return [transfer({"from_pubkey": wallet, "to_pubkey": dev, "lamports": amount})]
    mint, program, decimals = token
    source, target = ata(wallet, mint, program), ata(dev, mint, program)
    accounts = [writable(source), readonly(mint), writable(target), paying(wallet)]
    data = struct.pack("<BQB", _TRANSFER_CHECKED, amount, decimals)
    return [create_ata(wallet, dev, mint, program), Instruction(program, data, accounts)]
