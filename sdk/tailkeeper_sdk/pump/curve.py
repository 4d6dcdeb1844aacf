"""The bonding curve's instructions. A trade needs the user's associated token account to exist already."""

import struct

from solders.instruction import Instruction
from solders.pubkey import Pubkey
from solders.system_program import ID as SYSTEM_PROGRAM
from solders.sysvar import RENT

from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.pump.accounts import Global
from tailkeeper_sdk.pump.addresses import (
    CURVE_FEE_CONFIG,
    GLOBAL,
    GLOBAL_CONFIG,
    MAYHEM_PROGRAM,
    PUMP_EVENT_AUTHORITY,
    PUMP_PROGRAM,
    SWAP_EVENT_AUTHORITY,
    SWAP_PROGRAM,
    curve_address,
    curve_creator_vault,
    pool_address,
    pool_authority,
    volume_accumulator,
)
from tailkeeper_sdk.tokens import (
    ATA_PROGRAM,
    TOKEN_2022_PROGRAM,
    TOKEN_PROGRAM,
    WSOL,
    ata,
    paying,
    pda,
    readonly,
    writable,
    wsol_ata,
)

CREATE = bytes.fromhex("d6904cec5f8b31b4")  # create_v2
BUY = bytes.fromhex("07051dc4f5176550")  # buy_v3
SPEND = bytes.fromhex("e1f7501ed5b38488")  # buy_exact_quote_in_v3
SELL = bytes.fromhex("1c92de7726c469d5")  # sell_v3
MIGRATE = bytes.fromhex("bbcb121fceedfe29")  # migrate_v2
SWEEP_CREATOR_FEE = bytes.fromhex("20f6bf3408c949ba")
COLLECT_CREATOR_FEE = bytes.fromhex("1416567bc61cdb84")

MAX_NAME_BYTES = 32
MAX_SYMBOL_BYTES = 13
MAX_URI_BYTES = 200
MIGRATE_COMPUTE_UNITS = 600_000  # more than one instruction gets by default

_EMITS = [readonly(PUMP_EVENT_AUTHORITY), readonly(PUMP_PROGRAM)]


def _text(field: str, value: str, limit: int) -> bytes:
    raw = value.encode()
    if len(raw) > limit:
        raise BadInput(f"a coin's {field} has at most {limit} bytes, and this one has {len(raw)}")
    return struct.pack("<I", len(raw)) + raw


def create(mint: Pubkey, user: Pubkey, creator: Pubkey, name: str, symbol: str, uri: str) -> Instruction:
    """An ordinary Token-2022 coin quoted in SOL. The mint and the user sign; the creator gets the fees."""
    curve, mayhem_vault = curve_address(mint), pda(MAYHEM_PROGRAM, b"sol-vault")
    texts = (
        _text("name", name, MAX_NAME_BYTES)
        + _text("symbol", symbol, MAX_SYMBOL_BYTES)
        + _text("URI", uri, MAX_URI_BYTES)
    )
    accounts = [
        paying(mint),
        readonly(pda(PUMP_PROGRAM, b"mint-authority")),
        writable(curve),
        writable(ata(curve, mint, TOKEN_2022_PROGRAM)),
        readonly(GLOBAL),
        paying(user),
        *map(readonly, (SYSTEM_PROGRAM, TOKEN_2022_PROGRAM, ATA_PROGRAM)),
        writable(MAYHEM_PROGRAM),
        readonly(pda(MAYHEM_PROGRAM, b"global-params")),
        writable(mayhem_vault),
        writable(pda(MAYHEM_PROGRAM, b"mayhem-state", mint)),
        writable(ata(mayhem_vault, mint, TOKEN_2022_PROGRAM)),
        *_EMITS,
    ]
    return Instruction(PUMP_PROGRAM, CREATE + texts + bytes(creator) + b"\0", accounts)


def _trade(settings: Global, mint: Pubkey, user: Pubkey, program: Pubkey, data: bytes) -> Instruction:
    curve = curve_address(mint)
    accounts = [
        *map(readonly, (GLOBAL, mint, WSOL, program, TOKEN_PROGRAM)),
        *map(writable, (curve, ata(curve, mint, program), wsol_ata(curve))),
        paying(user),
        *map(writable, (ata(user, mint, program), wsol_ata(user), volume_accumulator(PUMP_PROGRAM, user))),
        readonly(CURVE_FEE_CONFIG),
        writable(settings.buyback_recipient(mint)),
        readonly(SYSTEM_PROGRAM),
        *_EMITS,
    ]
    return Instruction(PUMP_PROGRAM, data, accounts)


def buy(
    settings: Global, mint: Pubkey, user: Pubkey, token_program: Pubkey, *, tokens: int, max_lamports: int
) -> Instruction:
    return _trade(settings, mint, user, token_program, BUY + struct.pack("<QQ", tokens, max_lamports))


def spend(
    settings: Global, mint: Pubkey, user: Pubkey, token_program: Pubkey, *, lamports: int, min_tokens: int
) -> Instruction:
    """Buys with at most `lamports`, fees included. The program refuses a `min_tokens` of 0."""
    return _trade(settings, mint, user, token_program, SPEND + struct.pack("<QQ", lamports, min_tokens))


def sell(
    settings: Global, mint: Pubkey, user: Pubkey, token_program: Pubkey, *, tokens: int, min_lamports: int
) -> Instruction:
    return _trade(settings, mint, user, token_program, SELL + struct.pack("<QQ", tokens, min_lamports))


def migrate(settings: Global, mint: Pubkey, user: Pubkey, token_program: Pubkey) -> Instruction:
    """Moves a complete curve into its pool. Anyone may send it, with `MIGRATE_COMPUTE_UNITS`."""
    curve, pool, authority = curve_address(mint), pool_address(mint), pool_authority(mint)
    lp_mint, boost = pda(SWAP_PROGRAM, b"pool_lp_mint", pool), pda(SWAP_PROGRAM, b"boost_vault", pool)
    accounts = [
        readonly(GLOBAL),
        writable(settings.withdraw_authority),
        *map(readonly, (mint, WSOL)),
        *map(writable, (curve, ata(curve, mint, token_program), wsol_ata(curve))),
        paying(user),
        *map(readonly, (SYSTEM_PROGRAM, SWAP_PROGRAM)),
        *map(writable, (pool, authority, ata(authority, mint, token_program), wsol_ata(authority))),
        readonly(GLOBAL_CONFIG),
        *map(writable, (lp_mint, ata(authority, lp_mint, TOKEN_2022_PROGRAM))),
        *map(writable, (ata(pool, mint, token_program), wsol_ata(pool))),
        *map(readonly, (token_program, TOKEN_PROGRAM, TOKEN_2022_PROGRAM, ATA_PROGRAM)),
        *map(readonly, (SWAP_EVENT_AUTHORITY, RENT)),
        *_EMITS,
        readonly(boost),  # the IDL leaves out these two
        writable(wsol_ata(boost)),
    ]
    return Instruction(PUMP_PROGRAM, MIGRATE, accounts)


def sweep_creator_fee(mint: Pubkey, creator: Pubkey, payer: Pubkey) -> Instruction:
    """Moves the curve's unswept fee to the creator's vault. It works after migration too."""
    curve, vault = curve_address(mint), curve_creator_vault(creator)
    accounts = [
        paying(payer),
        *map(readonly, (GLOBAL, mint, WSOL, TOKEN_PROGRAM, ATA_PROGRAM, SYSTEM_PROGRAM)),
        *map(writable, (curve, wsol_ata(curve), vault, wsol_ata(vault))),
        *_EMITS,
    ]
    return Instruction(PUMP_PROGRAM, SWEEP_CREATOR_FEE, accounts)


def collect_creator_fee(creator: Pubkey) -> Instruction:
    """Pays the creator all that their vault holds above its rent. Nobody signs."""
    accounts = [writable(creator), writable(curve_creator_vault(creator)), readonly(SYSTEM_PROGRAM), *_EMITS]
    return Instruction(PUMP_PROGRAM, COLLECT_CREATOR_FEE, accounts)
