"""PumpSwap's instructions for a coin's canonical pool.

A trade moves wrapped SOL, and both of the user's associated token accounts must exist: see `tokens.wrap`.
"""

import struct

from solders.instruction import Instruction
from solders.pubkey import Pubkey
from solders.system_program import ID as SYSTEM_PROGRAM

from tailkeeper_sdk.pump.accounts import GlobalConfig
from tailkeeper_sdk.pump.addresses import (
    GLOBAL_CONFIG,
    POOL_FEE_CONFIG,
    SWAP_EVENT_AUTHORITY,
    SWAP_PROGRAM,
    curve_creator_vault,
    pool_address,
    pool_creator_vault,
    volume_accumulator,
)
from tailkeeper_sdk.tokens import ATA_PROGRAM, TOKEN_PROGRAM, WSOL, ata, paying, readonly, writable, wsol_ata

# The curve program uses these discriminators too, for instructions with other accounts.
BUY = bytes.fromhex("b817ee6167c5d33d")  # buy_v2
SPEND = bytes.fromhex("c2ab1c46684d5b2f")  # buy_exact_quote_in_v2
SELL = bytes.fromhex("5df6823ce7e940b2")  # sell_v2
SWEEP_CREATOR_FEE = bytes.fromhex("20f6bf3408c949ba")
COLLECT_CREATOR_FEE = bytes.fromhex("a039592ab58b2b42")  # collect_coin_creator_fee
MOVE_CREATOR_FEE = bytes.fromhex("8b348655e4e56cf1")  # transfer_creator_fees_to_pump

_EMITS = [readonly(SWAP_EVENT_AUTHORITY), readonly(SWAP_PROGRAM)]


def _trade(settings: GlobalConfig, mint: Pubkey, user: Pubkey, program: Pubkey, data: bytes) -> Instruction:
    pool = pool_address(mint)
    accounts = [
        writable(pool),
        paying(user),
        *map(readonly, (GLOBAL_CONFIG, mint, WSOL)),
        *map(writable, (ata(user, mint, program), wsol_ata(user), ata(pool, mint, program), wsol_ata(pool))),
        *map(readonly, (program, TOKEN_PROGRAM, SYSTEM_PROGRAM)),
        writable(volume_accumulator(SWAP_PROGRAM, user)),
        readonly(POOL_FEE_CONFIG),
        writable(wsol_ata(settings.buyback_recipient(mint))),
        *_EMITS,
    ]
    return Instruction(SWAP_PROGRAM, data, accounts)


def buy(
    settings: GlobalConfig,
    mint: Pubkey,
    user: Pubkey,
    token_program: Pubkey,
    *,
    tokens: int,
    max_lamports: int,
) -> Instruction:
    return _trade(settings, mint, user, token_program, BUY + struct.pack("<QQ", tokens, max_lamports))


def spend(
    settings: GlobalConfig,
    mint: Pubkey,
    user: Pubkey,
    token_program: Pubkey,
    *,
    lamports: int,
    min_tokens: int,
) -> Instruction:
    """Buys with at most `lamports`, fees included."""
    return _trade(settings, mint, user, token_program, SPEND + struct.pack("<QQ", lamports, min_tokens))


def sell(
    settings: GlobalConfig,
    mint: Pubkey,
    user: Pubkey,
    token_program: Pubkey,
    *,
    tokens: int,
    min_lamports: int,
) -> Instruction:
    return _trade(settings, mint, user, token_program, SELL + struct.pack("<QQ", tokens, min_lamports))


def sweep_creator_fee(mint: Pubkey, creator: Pubkey, payer: Pubkey) -> Instruction:
    """Moves the pool's unswept fee to the creator's pool vault, whose rent the first payer pays."""
    pool, vault = pool_address(mint), pool_creator_vault(creator)
    accounts = [
        paying(payer),
        readonly(GLOBAL_CONFIG),
        writable(pool),
        *map(readonly, (WSOL, TOKEN_PROGRAM)),
        writable(wsol_ata(pool)),
        readonly(vault),
        writable(wsol_ata(vault)),
        *map(readonly, (SYSTEM_PROGRAM, ATA_PROGRAM)),
        *_EMITS,
    ]
    return Instruction(SWAP_PROGRAM, SWEEP_CREATOR_FEE, accounts)


def collect_creator_fee(creator: Pubkey) -> Instruction:
    """Pays the pool vault into the creator's wrapped SOL account, which must exist. Nobody signs."""
    vault = pool_creator_vault(creator)
    accounts = [
        *map(readonly, (WSOL, TOKEN_PROGRAM, creator, vault)),
        *map(writable, (wsol_ata(vault), wsol_ata(creator))),
        *_EMITS,
    ]
    return Instruction(SWAP_PROGRAM, COLLECT_CREATOR_FEE, accounts)


def move_creator_fee(creator: Pubkey) -> Instruction:
    """Unwraps the pool vault into the curve vault, for `curve.collect_creator_fee` to pay as plain SOL.

    It does nothing while less than a token account's rent is due.
    """
    vault = pool_creator_vault(creator)
    accounts = [
        *map(readonly, (WSOL, TOKEN_PROGRAM, SYSTEM_PROGRAM, ATA_PROGRAM, creator)),
        *map(writable, (vault, wsol_ata(vault), curve_creator_vault(creator))),
        *_EMITS,
    ]
    return Instruction(SWAP_PROGRAM, MOVE_CREATOR_FEE, accounts)
