"""A landed transaction, as `getTransaction` gives it in the `json` or `jsonParsed` encoding."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from based58 import b58decode
from msgspec import Struct, field

from tailkeeper_sdk.rpc.errors import BadReply


class _Key(Struct):
    pubkey: str


class _Instruction(Struct, rename="camel"):
    program_id_index: int = 0
    program_id: str | None = None
    accounts: list[int | str] = []
    data: str = ""


class _Inner(Struct):
    index: int
    instructions: list[_Instruction]


class _Message(Struct, rename="camel"):
    account_keys: list[str | _Key]
    instructions: list[_Instruction]


class _Body(Struct):
    signatures: list[str]
    message: _Message


class _Loaded(Struct):
    writable: list[str] = []
    readonly: list[str] = []


class _Amount(Struct):
    amount: int


class TokenBalance(Struct, rename="camel"):
    account_index: int
    mint: str
    ui_token_amount: _Amount
    owner: str | None = None


class Meta(Struct, rename="camel"):
    err: Any
    fee: int
    pre_balances: list[int]
    post_balances: list[int]
    inner_instructions: list[_Inner] | None = None
    """None where the node did not record them."""
    log_messages: list[str] | None = None
    pre_token_balances: list[TokenBalance] | None = None
    post_token_balances: list[TokenBalance] | None = None
    loaded_addresses: _Loaded = field(default_factory=_Loaded)
    compute_units_consumed: int | None = None


class Invocation(NamedTuple):
    program: str
    accounts: list[str]
    data: bytes
    inner: bool


class Transaction(Struct, rename="camel"):
    slot: int
    transaction: _Body
    meta: Meta
    block_time: int | None = None

    @property
    def signature(self) -> str:
        return self.transaction.signatures[0]

    @property
    def keys(self) -> list[str]:
        """Every account, in the order of the balances."""
        listed = [
            key if isinstance(key, str) else key.pubkey for key in self.transaction.message.account_keys
        ]
        loaded = self.meta.loaded_addresses
        return (listed + loaded.writable + loaded.readonly)[: len(self.meta.pre_balances)]

    def invocations(self, *programs: str) -> Iterator[Invocation]:
        """The calls of those programs, inner ones too, in the order in which they began."""
        keys = self.keys
        nested = {group.index: group.instructions for group in self.meta.inner_instructions or ()}
        try:
            for index, outer in enumerate(self.transaction.message.instructions):
                for call in (outer, *nested.get(index, ())):
                    program = call.program_id or keys[call.program_id_index]
                    if program in programs:
                        accounts = [keys[key] if isinstance(key, int) else key for key in call.accounts]
                        yield Invocation(program, accounts, b58decode(call.data.encode()), call is not outer)
        except (IndexError, ValueError):
            raise BadReply("getTransaction: the RPC sent a malformed instruction") from None

    def lamports_gained(self, address: str) -> int:
        """The change of that account's balance, the fee included if it paid."""
        changes = zip(self.keys, self.meta.pre_balances, self.meta.post_balances, strict=True)
        return sum(after - before for key, before, after in changes if key == address)

    def tokens_gained(self, owner: str, mint: str) -> int:
        def held(balances: list[TokenBalance] | None) -> int:
            return sum(b.ui_token_amount.amount for b in balances or () if (b.owner, b.mint) == (owner, mint))

        return held(self.meta.post_token_balances) - held(self.meta.pre_token_balances)
