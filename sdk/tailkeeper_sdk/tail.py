"""A script's state, whose last 64 bytes are the decision, and the `decide` instruction that writes them."""

import struct
from typing import Self

from msgspec import Struct
from solders.instruction import Instruction
from solders.pubkey import Pubkey

from tailkeeper_sdk.anchor import Record, hash_bytes, signing
from tailkeeper_sdk.errors import BadData
from tailkeeper_sdk.tokens import pda, readonly, writable

MAX_LIFE_S = 600
"""How far ahead of the chain's clock `until` may be."""
MAX_SEQ_JUMP = 65_536
DECIDE_COMPUTE_UNITS = 20_000
"""An accepted `decide` takes under 250. The rest lets a refused one name its error."""

_STANDING = 0xA6
_TAIL_VERSION = 1
_HEADER = Record("account:ScriptState", "7x32s32s", version=1)
_TAIL = struct.Struct("<4BIqqIH2x32s")
_DECIDE = Record("global:decide", "BBqIH32sI")

DECIDE = _DECIDE.tag


def state_address(program: Pubkey, mint: Pubkey) -> Pubkey:
    """`program` is the companion program. The script owns the account."""
    return pda(program, b"script-state", mint)


class Decide(Struct, frozen=True, gc=False):
    option: int
    size: int
    until: int  # Unix seconds
    seq: int
    confidence: int  # basis points
    record_hash: bytes
    bill: int  # lamports

    def encode(self) -> bytes:
        digest = hash_bytes(self.record_hash)
        return _DECIDE.pack(self.option, self.size, self.until, self.seq, self.confidence, digest, self.bill)

    @classmethod
    def decode(cls, data: bytes) -> Self | None:
        """None for the data of any other instruction."""
        return cls(*_DECIDE.unpack(data)) if data.startswith(DECIDE) else None

    def instruction(self, program: Pubkey, *, script: Pubkey, mint: Pubkey, agent: Pubkey) -> Instruction:
        """`program` is the companion program. The agent signs, and another key should pay the fee."""
        accounts = [signing(agent), readonly(mint), writable(state_address(program, mint))]
        return Instruction(script, self.encode(), accounts)


class Tail(Struct, frozen=True, gc=False):
    """The last decision. Its `seq` is 0 until the current agent key has made one."""

    unspent: bool
    option: int
    size: int
    bill: int  # lamports
    until: int  # Unix seconds
    decided_at: int  # Unix seconds
    seq: int
    confidence: int  # basis points
    record_hash: bytes

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """From a whole state, or from its last 64 bytes."""
        if len(data) < _TAIL.size:
            raise BadData(f"a tail has {_TAIL.size} bytes, and these are {len(data)}")
        mark, version, *fields = _TAIL.unpack(data[-_TAIL.size :])
        return cls((mark, version) == (_STANDING, _TAIL_VERSION), *fields)

    def stands(self, now: int) -> bool:
        """Whether a step at that time on the chain's clock would spend it."""
        return self.unspent and now <= self.until


class ScriptState(Struct, frozen=True, gc=False):
    mint: Pubkey
    agent: Pubkey  # after the config's key is replaced, this one stays until the next step
    own: bytes  # the builder's
    tail: Tail

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        head = data[: -_TAIL.size]
        mint, agent = _HEADER.unpack(head)
        return cls(Pubkey(mint), Pubkey(agent), head[_HEADER.size :], Tail.from_bytes(data))
