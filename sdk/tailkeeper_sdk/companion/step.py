"""The step: the companion program has the script spend the standing decision, or hold."""

from collections.abc import Sequence

from solders.instruction import AccountMeta, Instruction
from solders.pubkey import Pubkey
from solders.system_program import ID as SYSTEM_PROGRAM

from tailkeeper_sdk.anchor import Record, signing
from tailkeeper_sdk.companion.accounts import Approval
from tailkeeper_sdk.companion.addresses import (
    approval_address,
    coin_addresses,
    config_address,
    event_authority,
    treasury_address,
)
from tailkeeper_sdk.declarations.catalog import max_holders
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.pump import curve, swap
from tailkeeper_sdk.pump.accounts import Global, GlobalConfig
from tailkeeper_sdk.tokens import ATA_PROGRAM, TOKEN_2022_PROGRAM, TOKEN_PROGRAM, WSOL, readonly, writable

STEP_COMPUTE_UNITS = 200_000
"""Enough for a step that unwraps, trades and burns, whatever the addresses."""
HOLD_COMPUTE_UNITS = 40_000

_STEP = Record("global:step", "B")
STEP = _STEP.tag
"""What a step's data starts with."""


def step(
    program: Pubkey,
    *,
    sender: Pubkey,
    mint: Pubkey,
    approval: Approval,
    venue: Global | GlobalConfig | None,
    holders: Sequence[Pubkey] = (),
) -> Instruction:
    """Anyone may be the `sender`, unless the script is passed `holders`, which are token accounts.

    `venue` is the settings of the program where the coin trades now: the curve's `Global`, or PumpSwap's
    `GlobalConfig` once it has graduated. None will do for a step that is only to hold.
    """
    terms = approval.terms
    room = min(terms.holders_per_step, max_holders(swap_accounts=terms.swap_accounts))
    if len(holders) > room:
        raise BadInput(f"this script's step takes at most {room} holders, and these are {len(holders)}")
    trade = _trade_accounts(program, mint, venue) if venue and terms.swap_accounts else []
    accounts = step_accounts(program, sender, mint, approval.script, mint_writable=terms.mint_writable)
    return Instruction(program, _STEP.pack(len(trade)), [*accounts, *trade, *map(writable, holders)])


def step_accounts(
    program: Pubkey, sender: Pubkey, mint: Pubkey, script: Pubkey, *, mint_writable: bool = False
) -> list[AccountMeta]:
    """The accounts that every step has, the one in `open` too."""
    coin = coin_addresses(program, mint)
    return [
        signing(sender),
        *map(readonly, (config_address(program), approval_address(program, script))),
        writable(coin.companion),
        readonly(script),
        writable(coin.pot),
        AccountMeta(mint, False, mint_writable),
        *map(writable, (coin.state, coin.pot_coin, coin.pot_wsol, treasury_address(program))),
        *map(readonly, (WSOL, SYSTEM_PROGRAM, TOKEN_PROGRAM, TOKEN_2022_PROGRAM, ATA_PROGRAM)),
        *map(readonly, (event_authority(program), program)),
    ]


def _trade_accounts(program: Pubkey, mint: Pubkey, venue: Global | GlobalConfig) -> list[AccountMeta]:
    """A buy and a sale take the same ones. The pot's signature is added on chain."""
    pot = coin_addresses(program, mint).pot
    if isinstance(venue, Global):
        trade = curve.sell(venue, mint, pot, TOKEN_2022_PROGRAM, tokens=0, min_lamports=0)
    else:
        trade = swap.sell(venue, mint, pot, TOKEN_2022_PROGRAM, tokens=0, min_lamports=0)
    return [writable(pot) if account.is_signer else account for account in trade.accounts]
