"""The parts of a node's replies that we read. Fields that a node adds are ignored."""

from typing import Any, Generic, Literal, NamedTuple, TypeVar

from msgspec import Struct

T = TypeVar("T")
Commitment = Literal["processed", "confirmed", "finalized"]


class Fault(Struct):
    code: int
    message: str = ""
    data: Any = None


class Context(Struct):
    slot: int


class AtSlot(Struct, Generic[T]):
    context: Context
    value: T


class Account(Struct, rename={"encoded": "data"}):
    lamports: int
    owner: str
    encoded: tuple[bytes, Literal["base64"]]
    executable: bool = False

    @property
    def data(self) -> bytes:
        return self.encoded[0]


class Accounts(NamedTuple):
    slot: int
    """The oldest slot at which any of them was read."""
    accounts: list[Account | None]


class KeyedAccount(Struct):
    pubkey: str
    account: Account


class Blockhash(Struct, rename="camel"):
    blockhash: str
    last_valid_block_height: int


class EpochInfo(Struct, rename="camel"):
    absolute_slot: int
    block_height: int


class PriorityFee(Struct, rename="camel"):
    prioritization_fee: int


class TokenHolding(Struct):
    address: str
    amount: int


class SignatureStatus(Struct, rename="camel"):
    slot: int
    err: Any = None
    confirmation_status: Commitment | None = None


class SignatureInfo(Struct, rename="camel"):
    signature: str
    slot: int
    err: Any = None
    block_time: int | None = None


class Simulation(Struct, rename="camel"):
    err: Any = None
    logs: list[str] | None = None
    units_consumed: int | None = None
    accounts: list[Account | None] | None = None


class Logs(Struct):
    """The value of a `logsNotification`."""

    signature: str
    logs: list[str]
    err: Any = None
