"""pump.fun's real programs on an SVM in this process, whose clock moves only when it is told to."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from msgspec import json
from solders.account import Account
from solders.clock import Clock
from solders.compute_budget import set_compute_unit_limit
from solders.instruction import Instruction
from solders.keypair import Keypair
from solders.message import Message
from solders.pubkey import Pubkey
from solders.system_program import ID as SYSTEM_PROGRAM
from solders.transaction import Transaction
from solders.transaction_metadata import FailedTransactionMetadata

from tailkeeper_sdk.companion.errors import Refusal, refusal
from tailkeeper_sdk.localnet.fpu import clear_fpu
from tailkeeper_sdk.localnet.genesis import pump_svm
from tailkeeper_sdk.localnet.records import Stored
from tailkeeper_sdk.pump.events import CurveTrade, PoolTrade, event_from_instruction
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM, TokenAccount, is_token_account

_ANCHOR_ERROR = re.compile(r"Error Code: (\w{1,60})\. Error Number: \d+\. Error Message: ([ -~]{1,200})\.$")
_RUNTIME_ERROR = re.compile(r"^Program \w+ failed: ([ -~]{1,200})")
_LIMIT_UNITS = 150
_ABSENT = Account(0, b"", SYSTEM_PROGRAM)


class Sent(NamedTuple):
    refusal: Refusal | None
    units: int
    calls: list[tuple[Pubkey, bytes]]
    """Each inner instruction's program and data."""

    @property
    def trades(self) -> list[CurveTrade | PoolTrade]:
        events = (event_from_instruction(str(program), data) for program, data in self.calls)
        return [event for event in events if isinstance(event, CurveTrade | PoolTrade)]


class Ledger:
    """It checks no signature, so whoever an instruction names as a signer has signed."""

    def __init__(self, now: int) -> None:
        self.svm = pump_svm().with_sigverify(False).with_blockhash_check(False).with_transaction_history(0)
        self.trades: list[CurveTrade | PoolTrade] = []
        """The simulated traders'. Whoever reads them empties the list."""
        self._undo: dict[Pubkey, Account] | None = None
        self.slot = 0
        self.move_to(now)

    def move_to(self, now: int) -> None:
        self.now, self.slot = now, self.slot + 1
        self.svm.set_clock(Clock(self.slot, 0, 0, 1, now))

    def send(self, instructions: Sequence[Instruction], payer: Pubkey, units: int) -> Sent:
        """What it took leaves out the instruction that sets the limit."""
        sent = self._run([set_compute_unit_limit(units), *instructions], payer)
        return sent._replace(units=sent.units - _LIMIT_UNITS)

    def attempt(self, instructions: Sequence[Instruction], payer: Pubkey, signers: Sequence[Keypair]) -> bool:
        sent = self._run(instructions, payer)
        self.trades += sent.trades
        return sent.refusal is None

    def _run(self, instructions: Sequence[Instruction], payer: Pubkey) -> Sent:
        message = Message(instructions, payer)
        keys = message.account_keys
        if self._undo is not None:
            for key in keys[: len(keys) - message.header.num_readonly_unsigned_accounts]:
                if key not in self._undo:
                    self._undo[key] = self.svm.get_account(key) or _ABSENT
        result = self.svm.send_transaction(Transaction.new_unsigned(message))
        clear_fpu()
        if isinstance(result, FailedTransactionMetadata):
            return Sent(_name(result), result.meta().compute_units_consumed(), [])
        calls = [inner.instruction() for group in result.inner_instructions() for inner in group]
        return Sent(
            None,
            result.compute_units_consumed(),
            [(keys[call.program_id_index], call.data) for call in calls],
        )

    @contextmanager
    def undone(self) -> Iterator[None]:
        """Afterwards the clock, and all that the block's transactions changed, are as they were."""
        self._undo, now = {}, self.now
        try:
            yield
        finally:
            for address, account in self._undo.items():
                self.svm.set_account(address, account)
            self._undo = None
            self.move_to(now)

    def airdrop(self, address: Pubkey, lamports: int) -> None:
        self.svm.set_account(address, Account(self.lamports(address) + lamports, b"", SYSTEM_PROGRAM))

    def account(self, address: Pubkey) -> Stored | None:
        account = self.svm.get_account(address)
        return Stored(account.lamports, account.data, account.owner) if account else None

    def lamports(self, address: Pubkey) -> int:
        return self.svm.get_balance(address) or 0

    def data(self, address: Pubkey) -> bytes:
        account = self.svm.get_account(address)
        return account.data if account else b""

    def tokens(self, address: Pubkey) -> int:
        return TokenAccount.from_bytes(self.data(address)).amount

    def token_accounts(self, mint: Pubkey) -> dict[Pubkey, TokenAccount]:
        owned = ((key, account.data) for key, account in self.svm.get_program_accounts(TOKEN_2022_PROGRAM))
        held = ((key, TokenAccount.from_bytes(data)) for key, data in owned if is_token_account(data))
        return {key: account for key, account in held if account.mint == mint}


def _name(failure: FailedTransactionMetadata) -> Refusal:
    """By our IDLs, or else by what the logs say. A script writes its own logs, so little of them is kept."""
    err, logs = json.decode(failure.to_json())["err"], failure.meta().logs()
    if ours := refusal(err):
        return ours
    if logged := next(filter(None, map(_ANCHOR_ERROR.search, logs)), None):
        return Refusal(logged[1], logged[2])
    said = next(filter(None, map(_RUNTIME_ERROR.search, logs)), None)
    cause = err["InstructionError"][1] if "InstructionError" in err else err
    name = cause if isinstance(cause, str) else next(iter(cause))
    return Refusal(name, said[1] if said else "The runtime refused the transaction")
