"""SPL Token and Token-2022: addresses, the account fields that both share, and wrapped SOL."""

import struct
from functools import lru_cache
from typing import Self

from msgspec import Struct
from solders.instruction import AccountMeta, Instruction
from solders.pubkey import Pubkey
from solders.system_program import ID as SYSTEM_PROGRAM
from solders.system_program import transfer

from tailkeeper_sdk.errors import BadData

TOKEN_PROGRAM = Pubkey.from_string("TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA")
TOKEN_2022_PROGRAM = Pubkey.from_string("TokenzQdBNbLqP5VEhdkAS6EPFLC1PHnBqCXEpPxuEb")
TOKEN_PROGRAMS = (TOKEN_PROGRAM, TOKEN_2022_PROGRAM)
ATA_PROGRAM = Pubkey.from_string("ATokenGPvbdGVxr1b2hvZbsiqW5xWH25efTNsLJA8knL")
WSOL = Pubkey.from_string("So11111111111111111111111111111111111111112")
LAMPORTS_PER_SOL = 10**9

CREATE_IDEMPOTENT = b"\x01"
CLOSE_ACCOUNT = b"\x09"
SYNC_NATIVE = b"\x11"

_ACCOUNT = struct.Struct("<32s32sQI32sB12xQI32s")
_MINT = struct.Struct("<I32sQB?I32s")
TOKEN_ACCOUNT_BYTES = _ACCOUNT.size
_STATE_AT = 108
_FROZEN = 2


def _is_kind(data: bytes, size: int, tag: int) -> bool:
    """With extensions, Token-2022 pads both kinds to one length and tells them apart by the next byte."""
    return len(data) == size or (len(data) > TOKEN_ACCOUNT_BYTES and data[TOKEN_ACCOUNT_BYTES] == tag)


def is_token_account(data: bytes) -> bool:
    """For data that a token program owns: is it an initialised token account?"""
    return _is_kind(data, TOKEN_ACCOUNT_BYTES, 2) and data[_STATE_AT] != 0


class TokenAccount(Struct, frozen=True):
    mint: Pubkey
    owner: Pubkey
    amount: int
    delegate: Pubkey | None
    delegated_amount: int
    close_authority: Pubkey | None
    frozen: bool

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        if not is_token_account(data):
            raise BadData(f"these {len(data)} bytes are not a token account")
        mint, owner, amount, delegated, delegate, state, allowed, closable, closer = _ACCOUNT.unpack_from(
            data
        )
        return cls(
            Pubkey(mint),
            Pubkey(owner),
            amount,
            Pubkey(delegate) if delegated else None,
            allowed,
            Pubkey(closer) if closable else None,
            state == _FROZEN,
        )


class Mint(Struct, frozen=True):
    supply: int
    decimals: int
    mint_authority: Pubkey | None
    freeze_authority: Pubkey | None

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        if _is_kind(data, _MINT.size, 1):
            mintable, minter, supply, decimals, initialised, freezable, freezer = _MINT.unpack_from(data)
            if initialised:
                return cls(
                    supply,
                    decimals,
                    Pubkey(minter) if mintable else None,
                    Pubkey(freezer) if freezable else None,
                )
        raise BadData(f"these {len(data)} bytes are not a mint")


@lru_cache(maxsize=16_384)
def pda(program: Pubkey, *seeds: bytes | Pubkey) -> Pubkey:
    """A program-derived address. Cached, because the search costs more than signing a transaction."""
    return Pubkey.find_program_address([bytes(seed) for seed in seeds], program)[0]


def ata(owner: Pubkey, mint: Pubkey, token_program: Pubkey) -> Pubkey:
    """The associated token account. `token_program` is the owner of the mint's account."""
    return pda(ATA_PROGRAM, owner, token_program, mint)


def wsol_ata(owner: Pubkey) -> Pubkey:
    return ata(owner, WSOL, TOKEN_PROGRAM)


def readonly(address: Pubkey) -> AccountMeta:
    return AccountMeta(address, False, False)


def writable(address: Pubkey) -> AccountMeta:
    return AccountMeta(address, False, True)


def paying(address: Pubkey) -> AccountMeta:
    """A writable signer."""
    return AccountMeta(address, True, True)


def create_ata(payer: Pubkey, owner: Pubkey, mint: Pubkey, token_program: Pubkey) -> Instruction:
    """Succeeds too when the account exists."""
    accounts = [paying(payer), writable(ata(owner, mint, token_program))]
    accounts += map(readonly, (owner, mint, SYSTEM_PROGRAM, token_program))
    return Instruction(ATA_PROGRAM, CREATE_IDEMPOTENT, accounts)


def close_ata(owner: Pubkey, mint: Pubkey, token_program: Pubkey) -> Instruction:
    """Returns the rent to the owner. The account must be empty, unless it holds wrapped SOL."""
    accounts = [writable(ata(owner, mint, token_program)), writable(owner), AccountMeta(owner, True, False)]
    return Instruction(token_program, CLOSE_ACCOUNT, accounts)


def wrap(owner: Pubkey, lamports: int) -> list[Instruction]:
    account = wsol_ata(owner)
    return [
        create_ata(owner, owner, WSOL, TOKEN_PROGRAM),
        transfer({"from_pubkey": owner, "to_pubkey": account, "lamports": lamports}),
        Instruction(TOKEN_PROGRAM, SYNC_NATIVE, [writable(account)]),
    ]


def unwrap(owner: Pubkey) -> Instruction:
    return close_ata(owner, WSOL, TOKEN_PROGRAM)
