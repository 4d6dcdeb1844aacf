"""A program as the upgradeable loader holds it."""

import hashlib
import struct
from typing import Self

from msgspec import Struct
from solders.pubkey import Pubkey

from tailkeeper_sdk.companion.accounts import Terms
from tailkeeper_sdk.errors import BadData
from tailkeeper_sdk.tokens import pda

UPGRADEABLE_LOADER = Pubkey.from_string("BPFLoaderUpgradeab1e11111111111111111111111")

_HEAD = struct.Struct("<IQ?32s")
_PROGRAM_DATA = 3


def program_data_address(program: Pubkey) -> Pubkey:
    return pda(UPGRADEABLE_LOADER, program)


class Deployment(Struct, frozen=True):
    slot: int
    authority: Pubkey | None  # who can upgrade it
    binary: bytes  # followed by zeros, if it was given room to grow

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """From the account at `program_data_address`."""
        kind, slot, upgradeable, authority = _HEAD.unpack_from(data.ljust(_HEAD.size, b"\0"))
        if kind != _PROGRAM_DATA or len(data) <= _HEAD.size:
            raise BadData(f"these {len(data)} bytes are not a deployed program")
        return cls(slot, Pubkey(authority) if upgradeable else None, data[_HEAD.size :])

    def is_binary_of(self, terms: Terms) -> bool:
        binary, padding = self.binary[: terms.binary_len], self.binary[terms.binary_len :]
        return hashlib.sha256(binary).digest() == terms.binary_hash and not padding.strip(b"\0")
