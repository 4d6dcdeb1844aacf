"""Where pump.fun's programs and accounts are. Derive a coin's addresses here; never take them from a feed."""

from solders.pubkey import Pubkey

from tailkeeper_sdk.tokens import WSOL, pda

PUMP_PROGRAM = Pubkey.from_string("6EF8rrecthR5Dkzon8Nwu78hRvfCKubJ14M5uBEwF6P")
SWAP_PROGRAM = Pubkey.from_string("pAMMBay6oceH9fJKBRHGP5D4bD4sWpmSwMn52FMfXEA")
FEE_PROGRAM = Pubkey.from_string("pfeeUxB6jkeY1Hxd7CsFCAjcbHA9rWtchMGdZ6VojVZ")
MAYHEM_PROGRAM = Pubkey.from_string("MAyhSmzXzV1pTf7LsNkrNwkWKTo4ougAJ1PPg47MD4e")

GLOBAL = pda(PUMP_PROGRAM, b"global")
GLOBAL_CONFIG = pda(SWAP_PROGRAM, b"global_config")
CURVE_FEE_CONFIG = pda(FEE_PROGRAM, b"fee_config", PUMP_PROGRAM)
POOL_FEE_CONFIG = pda(FEE_PROGRAM, b"fee_config", SWAP_PROGRAM)
PUMP_EVENT_AUTHORITY = pda(PUMP_PROGRAM, b"__event_authority")
SWAP_EVENT_AUTHORITY = pda(SWAP_PROGRAM, b"__event_authority")


def curve_address(mint: Pubkey) -> Pubkey:
    return pda(PUMP_PROGRAM, b"bonding-curve", mint)


def pool_authority(mint: Pubkey) -> Pubkey:
    return pda(PUMP_PROGRAM, b"pool-authority", mint)


def pool_address(mint: Pubkey, quote: Pubkey = WSOL) -> Pubkey:
    """The canonical pool, which migration creates. Its vaults are its associated token accounts."""
    return pda(SWAP_PROGRAM, b"pool", b"\0\0", pool_authority(mint), mint, quote)


def curve_creator_vault(creator: Pubkey) -> Pubkey:
    """Holds a creator's swept fees as lamports."""
    return pda(PUMP_PROGRAM, b"creator-vault", creator)


def pool_creator_vault(creator: Pubkey) -> Pubkey:
    """Holds a creator's swept pool fees in its wrapped SOL account."""
    return pda(SWAP_PROGRAM, b"creator_vault", creator)


def volume_accumulator(program: Pubkey, user: Pubkey) -> Pubkey:
    """Each program creates one, at the user's cost, on the user's first trade."""
    return pda(program, b"user_volume_accumulator", user)
