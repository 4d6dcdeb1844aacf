"""The keeper as a whole: its state, its health, its errors and signing in."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from tailkeeper_sdk.replies.coins import Address
from tailkeeper_sdk.replies.market import Summary

Source = Literal["live", "tape", "simulated"]
EventType = Literal["desk", "call", "trade", "market", "decision", "step"]


class State(Struct, frozen=True):
    version: str
    time: float
    source: Source
    """Where the market comes from."""
    program: str
    """The companion program."""
    trading: Literal["off", "calls", "live"]
    coins: int
    desks: int
    calls_24h: int
    trades_24h: int
    market: Summary


class LoopHealth(Struct):
    name: str
    ok: bool
    idle_s: int
    """Since it last made progress."""


class Health(Struct, frozen=True):
    loops: list[LoopHealth]


class Problem(Struct, frozen=True):
    """Every error, as RFC 9457 has it."""

    status: int
    title: str
    detail: str
    type: str = "about:blank"


class Challenge(Struct, frozen=True, rename="camel"):
    """The input of a wallet's `solana:signIn`."""

    domain: str
    statement: str
    uri: str
    version: str
    nonce: str
    issued_at: str
    expiration_time: str

    def message(self, address: str) -> bytes:
        """What that wallet signs."""
        return (
            f"{self.domain} wants you to sign in with your Solana account:\n{address}\n\n{self.statement}\n\n"
            f"URI: {self.uri}\nVersion: {self.version}\nNonce: {self.nonce}\n"
            f"Issued At: {self.issued_at}\nExpiration Time: {self.expiration_time}"
        ).encode()


class Proof(Struct, frozen=True, forbid_unknown_fields=True):
    nonce: str
    address: Address
    signature: Annotated[bytes, Meta(min_length=64, max_length=64)]


class Session(Struct, frozen=True):
    wallet: str | None


class Signable(Struct, frozen=True, forbid_unknown_fields=True):
    message: bytes


class Signature(Struct, frozen=True):
    address: str
    signature: bytes
