"""Deploys a program through the upgradeable loader, in steps that can be taken up again at any point."""

import asyncio
import hashlib
import struct
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from solders.instruction import Instruction
from solders.keypair import Keypair
from solders.pubkey import Pubkey
from solders.system_program import ID as SYSTEM_PROGRAM
from solders.system_program import allocate_with_seed, transfer
from solders.sysvar import CLOCK, RENT

from tailkeeper_sdk.anchor import signing
from tailkeeper_sdk.companion.deployment import UPGRADEABLE_LOADER, Deployment, program_data_address
from tailkeeper_sdk.errors import BadInput, TailkeeperError
from tailkeeper_sdk.rpc import Account, Expired, Rpc, Sender
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL, paying, readonly, writable

# Bytes: a program's account, and the heads of a buffer and of a program's data.
_PROGRAM, _BUFFER_HEAD, _DATA_HEAD = 36, 37, 45
_INITIALIZE_BUFFER, _WRITE, _DEPLOY, _SET_AUTHORITY = 0, 1, 2, 4
_CHUNK = 950  # what fits in a transaction beside its compute budget
_UNITS = 20_000
_IN_FLIGHT = 16
_ROUNDS = 5

Progress = Callable[[int, int], object]
"""Is given the parts written, and how many there are."""


class Cost(NamedTuple):
    """Lamports that are still to pay."""

    rent: int
    """A final program never gives it back."""
    fees: int
    """At today's priority fee."""

    @property
    def total(self) -> int:
        return self.rent + self.fees


def program_address(authority: Pubkey, seed: str) -> Pubkey:
    """It has no key of its own. Whoever knows it beforehand can block it, by funding its data account."""
    return Pubkey.create_with_seed(authority, seed, UPGRADEABLE_LOADER)


def set_authority(program: Pubkey, *, authority: Pubkey, new: Pubkey | None) -> Instruction:
    """With None the program is final, for good."""
    accounts = [
        writable(program_data_address(program)),
        signing(authority),
        *([readonly(new)] if new else []),
    ]
    return Instruction(UPGRADEABLE_LOADER, struct.pack("<I", _SET_AUTHORITY), accounts)


async def require_funds(rpc: Rpc, payer: Pubkey, lamports: int) -> None:
    needed = lamports + await rpc.rent(0)  # what a wallet must keep
    if (balance := await rpc.balance(payer)) < needed:
        has, needs = balance / LAMPORTS_PER_SOL, needed / LAMPORTS_PER_SOL
        raise BadInput(f"{payer} has {has:.4f} SOL, and this needs {needs:.4f}")


class Buffer:
    """Where a binary is gathered before a deployment or an upgrade. `authority` pays."""

    def __init__(self, rpc: Rpc, sender: Sender, authority: Keypair, binary: bytes) -> None:
        self._rpc, self._sender, self._key, self._binary = rpc, sender, authority, binary
        self._seed = hashlib.sha256(binary).hexdigest()[:32]
        self.address = program_address(authority.pubkey(), self._seed)

    async def cost(self) -> Cost:
        """With the fee of the transaction that uses it. Its rent goes on to the program's data."""
        account = await self._rpc.account(self.address)
        rent = _lacking(account, await self._rpc.rent(_DATA_HEAD + len(self._binary)))
        fee = (await self._sender.terms()).fee(1, _UNITS + 250)  # the sender adds up to that many
        return Cost(rent, fee * (len(self._unwritten(account)) + 2))

    async def fill(self, on_progress: Progress = lambda *_: None) -> None:
        authority, account = self._key.pubkey(), await self._rpc.account(self.address)
        if not (account and account.data):
            opening = _create(
                authority, self._seed, _BUFFER_HEAD + len(self._binary), (await self.cost()).rent
            )
            accounts = [writable(self.address), readonly(authority)]
            opening.append(Instruction(UPGRADEABLE_LOADER, struct.pack("<I", _INITIALIZE_BUFFER), accounts))
            await self._sender.run(opening, self._key, units=_UNITS)
        for _ in range(_ROUNDS):
            if not (waiting := self._unwritten(await self._rpc.account(self.address))):
                return
            try:
                async with asyncio.TaskGroup() as writers:
                    for _ in range(_IN_FLIGHT):
                        writers.create_task(self._write(waiting, on_progress))
            except ExceptionGroup as failures:
                raise failures.exceptions[0] from None
        raise TailkeeperError("parts of the binary keep failing to land: run this again to carry on")

    def _unwritten(self, account: Account | None) -> list[int]:
        there = (account.data[_BUFFER_HEAD:] if account else b"") or bytes(len(self._binary))
        starts = range(0, len(self._binary), _CHUNK)
        return [at for at in starts if there[at : at + _CHUNK] != self._binary[at : at + _CHUNK]]

    async def _write(self, waiting: list[int], on_progress: Progress) -> None:
        parts = len(range(0, len(self._binary), _CHUNK))
        accounts = [writable(self.address), signing(self._key.pubkey())]
        while waiting:
            at = waiting.pop()
            chunk = self._binary[at : at + _CHUNK]
            write = Instruction(
                UPGRADEABLE_LOADER, struct.pack("<IIQ", _WRITE, at, len(chunk)) + chunk, accounts
            )
            with suppress(Expired):  # the next round finds what is missing
                await self._sender.run([write], self._key, units=_UNITS)
            on_progress(parts - len(waiting), parts)


class Deploy:
    """`authority` pays. `binary` must have been built for `program_address(authority, seed)`."""

    def __init__(self, rpc: Rpc, sender: Sender, authority: Keypair, seed: str, binary: bytes) -> None:
        self._rpc, self._sender, self._key, self._seed, self._binary = rpc, sender, authority, seed, binary
        self._buffer = Buffer(rpc, sender, authority, binary)
        self.program = program_address(authority.pubkey(), seed)

    async def cost(self) -> Cost:
        if await self._deployed():
            return Cost(0, 0)
        rent, fees = await self._buffer.cost()
        return Cost(rent + await self._program_rent(), fees)

    async def run(self, *, final: bool, on_progress: Progress = lambda *_: None) -> None:
        authority = self._key.pubkey()
        ending = [set_authority(self.program, authority=authority, new=None)] if final else []
        if deployed := await self._deployed():
            if ending and deployed.authority:
                await self._send(ending)
            return
        await require_funds(self._rpc, authority, (await self.cost()).total)
        await self._buffer.fill(on_progress)
        accounts = [
            paying(authority),
            *map(writable, (program_data_address(self.program), self.program, self._buffer.address)),
            *map(readonly, (RENT, CLOCK, SYSTEM_PROGRAM)),
            signing(authority),
        ]
        deploy = Instruction(UPGRADEABLE_LOADER, struct.pack("<IQ", _DEPLOY, len(self._binary)), accounts)
        await self._send(
            [*_create(authority, self._seed, _PROGRAM, await self._program_rent()), deploy, *ending]
        )

    async def _deployed(self) -> Deployment | None:
        if (account := await self._rpc.account(program_data_address(self.program))) is None:
            return None
        if not account.data:
            raise BadInput(f"nothing can be deployed at {self.program}: somebody has funded its data account")
        deployment = Deployment.from_bytes(account.data)
        if deployment.binary.rstrip(b"\0") != self._binary.rstrip(b"\0"):
            raise BadInput(f"{self.program} already holds another binary")
        return deployment

    async def _program_rent(self) -> int:
        return _lacking(await self._rpc.account(self.program), await self._rpc.rent(_PROGRAM))

    async def _send(self, instructions: Sequence[Instruction]) -> None:
        await self._sender.run(instructions, self._key, units=_UNITS)


def _create(base: Pubkey, seed: str, space: int, lamports: int) -> list[Instruction]:
    """In two steps, since creating an account fails where somebody has sent it lamports."""
    address, owner = program_address(base, seed), UPGRADEABLE_LOADER
    return [
        transfer({"from_pubkey": base, "to_pubkey": address, "lamports": lamports}),
        allocate_with_seed({"address": address, "base": base, "seed": seed, "space": space, "owner": owner}),
    ]


def _lacking(account: Account | None, rent: int) -> int:
    return max(0, rent - (account.lamports if account else 0))
