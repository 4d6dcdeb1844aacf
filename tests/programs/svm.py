"""LiteSVM with pump.fun on it, and keys that sign whatever names them."""

from collections.abc import Sequence
from pathlib import Path

import pytest
from solders.account import Account
from solders.compute_budget import set_compute_unit_limit, set_compute_unit_price
from solders.instruction import AccountMeta, Instruction
from solders.keypair import Keypair
from solders.pubkey import Pubkey
from solders.system_program import ID as SYSTEM_PROGRAM
from solders.system_program import transfer
from solders.transaction import Transaction
from solders.transaction_metadata import FailedTransactionMetadata, TransactionMetadata

from tailkeeper_sdk import tokens
from tailkeeper_sdk.companion.errors import refusals
from tailkeeper_sdk.localnet.genesis import local_key, pump_svm
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL as SOL
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM, TokenAccount


def compiled(name: str) -> bytes:
    """One of the programs in tests/programs/rust."""
    return (Path(__file__).parent / "rust" / name / f"{name}.so").read_bytes()


def pay(source: Pubkey, to: Pubkey, lamports: int) -> Instruction:
    return transfer({"from_pubkey": source, "to_pubkey": to, "lamports": lamports})


def swapped(instruction: Instruction, old: Pubkey, new: Pubkey | AccountMeta) -> Instruction:
    """The instruction with another address, or another `AccountMeta`, wherever it had `old`."""

    def replace(meta: AccountMeta) -> AccountMeta:
        return new if isinstance(new, AccountMeta) else AccountMeta(new, meta.is_signer, meta.is_writable)

    accounts = [replace(meta) if meta.pubkey == old else meta for meta in instruction.accounts]
    assert accounts != instruction.accounts
    return Instruction(instruction.program_id, instruction.data, accounts)


def move_coins(source: Pubkey, to: Pubkey, mint: Pubkey, owner: Pubkey, coins: int) -> Instruction:
    accounts = [
        tokens.writable(source),
        tokens.readonly(mint),
        tokens.writable(to),
        AccountMeta(owner, True, False),
    ]
    return Instruction(TOKEN_2022_PROGRAM, b"\x0c" + coins.to_bytes(8, "little") + b"\x06", accounts)


class Refused(Exception):
    def __init__(self, failure: FailedTransactionMetadata) -> None:
        code = getattr(getattr(failure.err(), "err", None), "code", None)
        name = refusals()[code].name if code in refusals() else failure.err()
        super().__init__("\n".join([f"refused: {name}", *failure.meta().logs()]))


def refused(name: str) -> pytest.RaisesExc[Refused]:
    """Expects that error of our programs."""
    return pytest.raises(Refused, match=rf"^refused: {name}\n")


class Chain:
    def __init__(self) -> None:
        self.svm = pump_svm()
        self.rent = self.svm.minimum_balance_for_rent_exemption
        self._keys: dict[Pubkey, Keypair] = {}
        self.keeper = self.wallet("keeper")  # pays the fees, unless another is named

    def key(self, name: str) -> Pubkey:
        """An address that `send` can sign for."""
        keypair = local_key(name)
        self._keys[keypair.pubkey()] = keypair
        return keypair.pubkey()

    def wallet(self, name: str, lamports: int = 1000 * SOL) -> Pubkey:
        self.svm.set_account(self.key(name), Account(lamports, b"", SYSTEM_PROGRAM))
        return self.key(name)

    @property
    def now(self) -> int:
        return self.svm.get_clock().unix_timestamp

    def wait(self, seconds: int) -> None:
        clock = self.svm.get_clock()
        clock.unix_timestamp += seconds
        clock.slot += 1
        self.svm.set_clock(clock)

    def sign(
        self, instructions: Sequence[Instruction], payer: Pubkey | None = None, units: int = 1_400_000
    ) -> Transaction:
        """As the keeper sends them: with both compute-budget instructions, and no lookup table."""
        payer = payer or self.keeper
        signers = {payer} | {meta.pubkey for one in instructions for meta in one.accounts if meta.is_signer}
        budget = [set_compute_unit_limit(units), set_compute_unit_price(0)]
        self.svm.expire_blockhash()
        keypairs = [self._keys[signer] for signer in signers]
        return Transaction.new_signed_with_payer(
            [*budget, *instructions], payer, keypairs, self.svm.latest_blockhash()
        )

    def send(
        self, *instructions: Instruction, payer: Pubkey | None = None, units: int = 1_400_000
    ) -> TransactionMetadata:
        transaction = self.sign(instructions, payer, units)
        assert len(bytes(transaction)) <= 1232
        result = self.svm.send_transaction(transaction)
        if isinstance(result, FailedTransactionMetadata):
            raise Refused(result)
        return result

    def lamports(self, address: Pubkey) -> int:
        return self.svm.get_balance(address) or 0

    def data(self, address: Pubkey) -> bytes:
        account = self.svm.get_account(address)
        return account.data if account else b""

    def coins(self, account: Pubkey) -> int:
        return TokenAccount.from_bytes(self.data(account)).amount

    def write(self, address: Pubkey, data: bytes) -> None:
        account = self.svm.get_account(address)
        assert account is not None
        self.svm.set_account(address, Account(account.lamports, data, account.owner))
