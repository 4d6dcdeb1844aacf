"""What LiteSVM lacks to be a chain: slots, a clock, blockhashes that expire, history and finality.

Whoever executes transactions seals their slot before yielding to the event loop. So a reader sees only whole,
durable slots, and `confirmed` needs no wait. Slots therefore come as fast as work does, while the block
height, which a blockhash's life is counted in, follows the wall clock.
"""

import hashlib
import os
import struct
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from solders.hash import Hash
from solders.instruction import Instruction
from solders.keypair import Keypair
from solders.message import Message
from solders.pubkey import Pubkey
from solders.system_program import ID as SYSTEM_PROGRAM
from solders.system_program import transfer
from solders.sysvar import CLOCK
from solders.transaction import VersionedTransaction

from tailkeeper_sdk.clock import ScaledClock
from tailkeeper_sdk.localnet.bank import Bank, Program, Run
from tailkeeper_sdk.localnet.genesis import ADMIN, local_key, seeded_addresses
from tailkeeper_sdk.localnet.records import Block, Landed, Stored
from tailkeeper_sdk.localnet.store import Store
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL, TOKEN_2022_PROGRAM, TokenAccount

Commitment = Literal["processed", "confirmed", "finalized"]

BLOCKHASH_BLOCKS = 150
STATUS_BLOCKS = 300  # how long a node remembers a signature without searching its history
FAUCET = local_key("faucet")
_FUNDED = {FAUCET.pubkey(): 5 * 10**9 * LAMPORTS_PER_SOL, ADMIN.pubkey(): 10**6 * LAMPORTS_PER_SOL}
_FINALITY_S = 1.5
_FORGET_EVERY_SLOTS = 500
_STAMP = struct.Struct("<QQ")


@dataclass
class Slot:
    block: Block
    opened: float
    landed: list[Landed] = field(default_factory=list)
    replaced: dict[Pubkey, Stored | None] = field(default_factory=dict)  # each changed account, as it was


class Chain:
    def __init__(
        self,
        store: Store,
        programs: Mapping[Pubkey, Program],
        *,
        speed: float,
        blockhash_life_s: float,
        keep_slots: int | None,
    ) -> None:
        self.store = store
        self.bank = Bank(store, programs)
        self.tip = self.finalized = store.block() or self._begin()
        self.genesis = Hash(store.notes("genesis", bytes)["genesis"])
        self.clock = ScaledClock(max(self.tip.time, time.time()), speed)
        self.on_landed: list[Callable[[Landed], None]] = []  # what these store is sealed with the slot
        self.on_confirmed: list[Callable[[Slot], None]] = []
        self.on_finalized: list[Callable[[Slot], None]] = []
        self._keep_slots = keep_slots
        self._height = ScaledClock(self.tip.height, BLOCKHASH_BLOCKS / blockhash_life_s)
        self._unfinalized: deque[Slot] = deque()
        self._open: Slot | None = None
        self.seal()

    def _begin(self) -> Block:
        self.store.note("genesis", os.urandom(32))
        self.store.put_accounts({address: self.bank.account(address) for address in seeded_addresses()})
        self.store.put_accounts({key: Stored(funds, b"", SYSTEM_PROGRAM) for key, funds in _FUNDED.items()})
        first = Block(0, 0, int(time.time()))
        self.store.commit(first)
        return first

    def block(self, commitment: Commitment) -> Block:
        return self.finalized if commitment == "finalized" else self.tip

    def undone(self, commitment: Commitment) -> dict[Pubkey, Stored | None]:
        """The accounts that differ from the bank's at that commitment, as they are there."""
        if commitment != "finalized":
            return {}
        undone = {key: was for slot in reversed(self._unfinalized) for key, was in slot.replaced.items()}
        return undone | {CLOCK: self.bank.clock_account(self.finalized.slot, self.finalized.time)}

    def accounts(self, commitment: Commitment, *addresses: Pubkey) -> list[Stored | None]:
        undone = self.undone(commitment)
        return [undone[key] if key in undone else self.bank.account(key) for key in addresses]

    @property
    def first_slot(self) -> int:
        """Where the history that is served begins."""
        floor = self.tip.slot - self._keep_slots if self._keep_slots else 0
        return max(floor, self.store.first_slot())

    def blockhash(self, block: Block) -> Hash:
        """It carries its own slot and height, so none needs remembering, and all outlive a restart."""
        stamp = _STAMP.pack(block.slot, block.height)
        return Hash(hashlib.sha256(bytes(self.genesis) + stamp).digest()[:16] + stamp)

    def is_recent(self, blockhash: Hash, at: Block) -> bool:
        slot, height = _STAMP.unpack(bytes(blockhash)[16:])
        is_ours = blockhash == self.blockhash(Block(slot, height, 0))
        return is_ours and slot <= at.slot and at.height <= height + BLOCKHASH_BLOCKS

    def _next_block(self) -> Block:
        block = Block(self.tip.slot + 1, int(self._height.now()), int(self.clock.now()))
        self.bank.set_clock(block.slot, block.time)
        return block

    def _slot(self) -> Slot:
        self._open = self._open or Slot(self._next_block(), time.monotonic())
        return self._open

    def simulate(self, transaction: VersionedTransaction) -> Run:
        self._next_block()
        try:
            return self.bank.simulate(transaction)
        finally:
            self.bank.set_clock(self.tip.slot, self.tip.time)

    def execute(self, transaction: VersionedTransaction) -> Landed | None:
        """None where a leader would drop it: a duplicate, a dead blockhash, or a fee that cannot be paid."""
        slot, signature = self._slot(), bytes(transaction.signatures[0])
        if self.store.has(signature) or not self.is_recent(transaction.message.recent_blockhash, self.tip):
            return None
        keys, outcome, changed, found = self.bank.execute(transaction)
        if not changed:
            return None
        landed = Landed(signature, keys, outcome)
        slot.landed.append(landed)
        for key in changed:
            slot.replaced.setdefault(key, found[key])
        self.store.add(slot.block.slot, landed)
        for listener in self.on_landed:
            listener(landed)
        return landed

    def run(
        self, instructions: Sequence[Instruction], payer: Pubkey, signers: Sequence[Keypair]
    ) -> Landed | None:
        message = Message.new_with_blockhash(instructions, payer, self.blockhash(self.tip))
        return self.execute(VersionedTransaction(message, signers))

    def attempt(self, instructions: Sequence[Instruction], payer: Pubkey, signers: Sequence[Keypair]) -> bool:
        landed = self.run(instructions, payer, signers)
        return landed is not None and not landed.outcome.err

    def account(self, address: Pubkey) -> Stored | None:
        return self.bank.account(address)

    def token_accounts(self, mint: Pubkey) -> dict[Pubkey, TokenAccount]:
        """Of a pump.fun coin, as the last slot left them."""
        found = self.store.owned_by(TOKEN_2022_PROGRAM, mint=bytes(mint))
        return {address: TokenAccount.from_bytes(account.data) for address, account in found.items()}

    def airdrop(self, address: Pubkey, lamports: int) -> Landed | None:
        faucet = FAUCET.pubkey()
        payment = transfer({"from_pubkey": faucet, "to_pubkey": address, "lamports": lamports})
        return self.run([payment], faucet, [FAUCET])

    def seal(self) -> None:
        """Ends the slot, empty or not: writes it to disk, and only then tells anyone."""
        slot = self._slot()
        self.store.put_accounts({key: self.bank.account(key) for key in slot.replaced})
        if self._keep_slots and slot.block.slot % _FORGET_EVERY_SLOTS == 0:
            # Signatures must outlive their blockhash, or a transaction could run twice.
            self.store.forget(slot=self.first_slot, height=self.tip.height - STATUS_BLOCKS)
        self.store.commit(slot.block)
        self.tip, self._open = slot.block, None
        self.bank.shrink()
        self._unfinalized.append(slot)
        for listener in self.on_confirmed:
            listener(slot)
        while self._unfinalized[0].opened < slot.opened - _FINALITY_S:
            final = self._unfinalized.popleft()
            self.finalized = final.block
            for listener in self.on_finalized:
                listener(final)
