"""Where the companion program's accounts are."""

from functools import lru_cache

from msgspec import Struct
from solders.pubkey import Pubkey

from tailkeeper_sdk.tail import state_address
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM, ata, pda, wsol_ata


def config_address(program: Pubkey) -> Pubkey:
    return pda(program, b"config")


def treasury_address(program: Pubkey) -> Pubkey:
    """Bills go here, and `fees.settle` pays them out."""
    return pda(program, b"treasury")


def approval_address(program: Pubkey, script: Pubkey) -> Pubkey:
    return pda(program, b"approval", script)


def event_authority(program: Pubkey) -> Pubkey:
    return pda(program, b"__event_authority")


class CoinAddresses(Struct, frozen=True, gc=False):
    companion: Pubkey
    state: Pubkey  # every `decide` and every step of the coin names it
    creator: Pubkey  # the coin's creator on pump.fun; it never signs for a script
    pot: Pubkey
    pot_coin: Pubkey
    pot_wsol: Pubkey


@lru_cache(maxsize=16_384)
def coin_addresses(program: Pubkey, mint: Pubkey) -> CoinAddresses:
    pot = pda(program, b"pot", mint)
    return CoinAddresses(
        companion=pda(program, b"companion", mint),
        state=state_address(program, mint),
        creator=pda(program, b"creator", mint),
        pot=pot,
        pot_coin=ata(pot, mint, TOKEN_2022_PROGRAM),
        pot_wsol=wsol_ata(pot),
    )
