"""The pieces of an Anchor program's accounts and instructions."""

import hashlib
import struct
from typing import Any

from solders.instruction import AccountMeta
from solders.pubkey import Pubkey

from tailkeeper_sdk.errors import BadData, BadInput

EVENT_CALL = hashlib.sha256(b"anchor:event").digest()[7::-1]
"""What the data of a program's call to itself starts with, before the event."""


def discriminator(name: str) -> bytes:
    """`name` is such as `account:Config`, `event:Receipt` or `global:step`."""
    return hashlib.sha256(name.encode()).digest()[:8]


class Record:
    """An account, an event or an instruction's data. `fields` is a `struct` format."""

    def __init__(self, name: str, fields: str = "", *, version: int | None = None) -> None:
        self.name = name.partition(":")[2]
        self.tag = discriminator(name)
        self._prefix = self.tag if version is None else self.tag + bytes([version])
        self._fields = struct.Struct("<" + fields)
        self.size = len(self._prefix) + self._fields.size

    def pack(self, *values: object) -> bytes:
        try:
            return self._prefix + self._fields.pack(*values)
        except struct.error as error:
            raise BadInput(f"an argument of {self.name} is out of range: {error}") from None

    def unpack(self, data: bytes) -> tuple[Any, ...]:
        """Bytes past the fields are ignored, as the programs ignore them."""
        if len(data) < self.size or not data.startswith(self.tag):
            raise BadData(f"these {len(data)} bytes are not a {self.name}")
        if not data.startswith(self._prefix):
            raise BadData(f"this {self.name} has version {data[8]}, which this release cannot read")
        return self._fields.unpack_from(data, len(self._prefix))


def hash_bytes(digest: bytes | None) -> bytes:
    """`struct` would silently pad or cut a hash of the wrong length. None is stored as zeros."""
    if digest is not None and len(digest) != 32:
        raise BadInput(f"a SHA-256 hash has 32 bytes, and this one has {len(digest)}")
    return digest or bytes(32)


def signing(address: Pubkey) -> AccountMeta:
    """A signer that is not written to."""
    return AccountMeta(address, True, False)
