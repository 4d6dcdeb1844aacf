"""A coin that is already on pump.fun: who created it, and what it is called."""

import struct
from typing import NamedTuple

from solders.pubkey import Pubkey

from tailkeeper.launching.errors import Unknown
from tailkeeper_sdk.pump.accounts import Curve, Pool
from tailkeeper_sdk.pump.addresses import curve_address, pool_address
from tailkeeper_sdk.rpc import Rpc
from tailkeeper_sdk.tokens import TOKEN_ACCOUNT_BYTES, pda

_METAPLEX = Pubkey.from_string("metaqbxxUerdq28cj1RbAWkYQm3ybzjb6a8bt518x1s")
_EXTENSION = struct.Struct("<HH")
_TOKEN_METADATA = 19
_TWO_KEYS = 64  # both formats put the update authority and the mint before the name


class Existing(NamedTuple):
    creator: Pubkey | None
    name: str
    symbol: str


async def read_existing(rpc: Rpc, mint: Pubkey) -> Existing:
    legacy_address = pda(_METAPLEX, b"metadata", _METAPLEX, mint)
    found = await rpc.accounts([mint, curve_address(mint), pool_address(mint), legacy_address])
    token, curve, pool, legacy = (account.data if account else b"" for account in found.accounts)
    if not curve:
        raise Unknown(f"{mint} is not a pump.fun coin on this keeper's cluster")
    creator = Pool.from_bytes(pool).creator if pool else Curve.from_bytes(curve).creator
    return Existing(creator, *names(token, legacy))


def names(mint: bytes, legacy: bytes) -> tuple[str, str]:
    """From a Token-2022 mint's own metadata, or else from its Metaplex account. Empty without either."""
    name, rest = _string((_own_metadata(mint) or legacy[1:])[_TWO_KEYS:])
    return name, _string(rest)[0]


def _own_metadata(mint: bytes) -> bytes:
    rest = mint[TOKEN_ACCOUNT_BYTES + 1 :]
    while len(rest) >= _EXTENSION.size:
        kind, length = _EXTENSION.unpack_from(rest)
        if kind == _TOKEN_METADATA:
            return rest[_EXTENSION.size :][:length]
        rest = rest[_EXTENSION.size + length :]
    return b""


def _string(data: bytes) -> tuple[str, bytes]:
    end = 4 + int.from_bytes(data[:4], "little")
    return data[4:end].decode(errors="replace").rstrip("\0"), data[end:]
