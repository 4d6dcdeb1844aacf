"""What the chain keeps: accounts, blocks and executed transactions."""

from typing import Any, NamedTuple

from msgspec import Struct
from solders.pubkey import Pubkey

from tailkeeper_sdk.pump.events import Event, event_from_instruction
from tailkeeper_sdk.tokens import TOKEN_PROGRAMS, is_token_account


class Stored(NamedTuple):
    """An account. Reading a field of solders' own class copies it, which is slow for a program."""

    lamports: int
    data: bytes
    owner: Pubkey
    executable: bool = False

    @property
    def holds_tokens(self) -> bool:
        return self.owner in TOKEN_PROGRAMS and is_token_account(self.data)


class Block(NamedTuple):
    slot: int
    height: int
    time: int


class Holding(Struct, array_like=True, gc=False):
    index: int
    mint: bytes
    owner: bytes
    program: bytes
    amount: int
    decimals: int


class Balances(Struct, array_like=True, gc=False):
    lamports: list[int]
    tokens: list[Holding]


class Call(Struct, array_like=True, gc=False):
    """An instruction, with its program and accounts as indexes into the transaction's keys."""

    program: int
    accounts: bytes
    data: bytes
    height: int | None


class Outcome(Struct, array_like=True, gc=False):
    """How a transaction ran. The history stores these fields in this order."""

    wire: bytes
    err: Any  # as the RPC spells it
    fee: int
    units: int
    logs: list[str]
    inner: list[list[Call]]
    returned: tuple[bytes, bytes] | None
    loaded_writable: list[bytes]
    loaded_readonly: list[bytes]
    before: Balances
    after: Balances


class Landed(NamedTuple):
    signature: bytes
    keys: list[Pubkey]
    outcome: Outcome

    def events(self) -> list[Event]:
        """pump.fun's, from the inner instructions, since the logs may be cut."""
        calls = [] if self.outcome.err else [call for group in self.outcome.inner for call in group]
        found = (event_from_instruction(str(self.keys[call.program]), call.data) for call in calls)
        return [event for event in found if event]


class Status(NamedTuple):
    signature: bytes
    block: Block
    err: Any
