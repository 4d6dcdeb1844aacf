"""Runs transactions in LiteSVM, which holds only the accounts that were used since it was built."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from msgspec import json
from solders.account import Account
from solders.address_lookup_table_account import ID as LOOKUP_PROGRAM
from solders.address_lookup_table_account import LOOKUP_TABLE_META_SIZE
from solders.clock import Clock
from solders.hash import Hash
from solders.message import MessageV0
from solders.pubkey import Pubkey
from solders.sysvar import CLOCK
from solders.transaction import VersionedTransaction
from solders.transaction_metadata import FailedTransactionMetadata, TransactionMetadata

from tailkeeper_sdk.companion.deployment import UPGRADEABLE_LOADER, program_data_address
from tailkeeper_sdk.localnet.fpu import clear_fpu
from tailkeeper_sdk.localnet.genesis import place_program, pump_svm
from tailkeeper_sdk.localnet.records import Balances, Call, Holding, Outcome, Stored
from tailkeeper_sdk.localnet.store import Store

SLOTS_PER_EPOCH = 432_000
_LOG_BYTES = 10_000
_SLOT_HASHES = 512
_MOST_LOADED = 100_000
_DECIMALS_AT = 44


class Program(NamedTuple):
    binary: bytes
    authority: Pubkey | None = None


class Run(NamedTuple):
    keys: list[Pubkey]
    outcome: Outcome
    changed: dict[Pubkey, Stored | None]
    found: dict[Pubkey, Stored | None]  # every account of the transaction, before it ran


def _stored(account: Account | None) -> Stored | None:
    if account is None or not account.lamports:
        return None
    return Stored(account.lamports, account.data, account.owner, account.executable)


def _clock(slot: int, time: int) -> Clock:
    epoch = slot // SLOTS_PER_EPOCH
    return Clock(slot, 0, epoch, epoch + 1, time)


def _error(failure: FailedTransactionMetadata) -> Any:
    return json.decode(failure.to_json())["err"]


class Bank:
    def __init__(self, store: Store, programs: Mapping[Pubkey, Program]) -> None:
        self._store = store
        self._programs = programs
        self._build()

    def _build(self) -> None:
        # The chain makes these three checks itself, as a node does.
        self._svm = pump_svm().with_sigverify(False).with_blockhash_check(False).with_transaction_history(0)
        self._svm.with_log_bytes_limit(_LOG_BYTES)
        for address, program in self._programs.items():
            place_program(self._svm, address, *program)
        self._loaded: dict[Pubkey, Stored | None] = {}

    def shrink(self) -> None:
        """Bounds memory. Every change must be in the store already."""
        if len(self._loaded) > _MOST_LOADED:
            clock = self._svm.get_clock()
            self._build()
            self._svm.set_clock(clock)

    def set_clock(self, slot: int, time: int) -> None:
        self._svm.set_clock(_clock(slot, time))
        self._loaded.pop(CLOCK, None)

    def clock_account(self, slot: int, time: int) -> Stored | None:
        """As it was in an earlier slot."""
        account = self.account(CLOCK)
        return account and account._replace(data=bytes(_clock(slot, time)))

    def rent(self, size: int) -> int:
        return self._svm.minimum_balance_for_rent_exemption(size)

    def account(self, address: Pubkey) -> Stored | None:
        try:
            return self._loaded[address]
        except KeyError:
            account = self._loaded[address] = self._load(address)
            return account

    def _load(self, address: Pubkey) -> Stored | None:
        saved = self._store.account(address)
        account = saved or _stored(self._svm.get_account(address))
        if account and account.executable and account.owner == UPGRADEABLE_LOADER:
            # LiteSVM compiles a program when its account is set, from a binary that must be there by then.
            code = program_data_address(address)
            if self._store.account(code) and self.account(code):
                saved = account
        if saved:
            self._svm.set_account(address, Account(*saved))
        return account

    def execute(self, transaction: VersionedTransaction) -> Run:
        """Nothing has changed if the transaction could not even pay its fee."""
        return self._run(transaction, keep=True)

    def simulate(self, transaction: VersionedTransaction) -> Run:
        return self._run(transaction, keep=False)

    def _run(self, transaction: VersionedTransaction, *, keep: bool) -> Run:
        message = transaction.message
        writable, readonly = self._look_up(message) if isinstance(message, MessageV0) else ([], [])
        listed = message.account_keys
        keys = listed + writable + readonly
        accounts = {key: self.account(key) for key in keys}
        before = self._balances(keys, accounts)
        if LOOKUP_PROGRAM in accounts:
            slot = self._svm.get_clock().slot
            recent = range(slot - 1, max(slot - _SLOT_HASHES, 0) - 1, -1)
            self._svm.set_slot_hashes([(past, Hash.default()) for past in recent])

        result = (
            self._svm.send_transaction(transaction) if keep else self._svm.simulate_transaction(transaction)
        )
        clear_fpu()
        failed = isinstance(result, FailedTransactionMetadata)
        if keep:
            unsigned_readonly = message.header.num_readonly_unsigned_accounts
            candidates = listed[: len(listed) - unsigned_readonly] + writable
            left = [(key, self._svm.get_account(key)) for key in candidates]
        else:
            left = [] if failed else result.post_accounts()  # type: ignore[union-attr, assignment]
        changed = {key: now for key, account in left if (now := _stored(account)) != accounts[key]}
        if keep:
            self._loaded.update(changed)

        meta = result if isinstance(result, TransactionMetadata) else result.meta()
        returned = meta.return_data()
        outcome = Outcome(
            wire=bytes(transaction),
            err=_error(result) if isinstance(result, FailedTransactionMetadata) else None,
            fee=meta.fee(),
            units=meta.compute_units_consumed(),
            logs=meta.logs(),
            inner=_inner_calls(meta),
            returned=(bytes(returned.program_id), returned.data) if returned.data else None,
            loaded_writable=list(map(bytes, writable)),
            loaded_readonly=list(map(bytes, readonly)),
            before=before,
            after=self._balances(keys, accounts | changed),
        )
        return Run(keys, outcome, changed, accounts)

    def _look_up(self, message: MessageV0) -> tuple[list[Pubkey], list[Pubkey]]:
        """An index that a table lacks is left out here, and LiteSVM refuses the transaction."""
        writable: list[Pubkey] = []
        readonly: list[Pubkey] = []
        for lookup in message.address_table_lookups:
            table = self.account(lookup.account_key)
            entries = table.data[LOOKUP_TABLE_META_SIZE:] if table else b""
            for keys, indexes in ((writable, lookup.writable_indexes), (readonly, lookup.readonly_indexes)):
                keys += [Pubkey(entries[32 * at :][:32]) for at in indexes if at < len(entries) // 32]
        return writable, readonly

    def _balances(self, keys: list[Pubkey], accounts: Mapping[Pubkey, Stored | None]) -> Balances:
        balances = Balances([], [])
        for index, key in enumerate(keys):
            account = accounts[key]
            balances.lamports.append(account.lamports if account else 0)
            if account and account.holds_tokens:
                data, mint = account.data, Pubkey(account.data[:32])
                minted = accounts.get(mint) or self.account(mint)
                if minted and len(minted.data) > _DECIMALS_AT:
                    amount, decimals = int.from_bytes(data[64:72], "little"), minted.data[_DECIMALS_AT]
                    holding = Holding(index, data[:32], data[32:64], bytes(account.owner), amount, decimals)
                    balances.tokens.append(holding)
        return balances


def _inner_calls(meta: TransactionMetadata) -> list[list[Call]]:
    return [
        [
            Call((made := call.instruction()).program_id_index, made.accounts, made.data, call.stack_height())
            for call in group
        ]
        for group in meta.inner_instructions()
    ]
