"""The writing end of one coin's decision log."""

from collections import deque
from typing import Any, Self

from sqlalchemy import Connection

from tailkeeper.companions.context import Context
from tailkeeper.companions.snapshot import Snapshot
from tailkeeper.store import companions, decisions, sends
from tailkeeper_sdk.decisions.record import Entry, Record, seal


class DecisionLog:
    def __init__(self, context: Context, mint: str, last: Entry | None, highest_seq: int) -> None:
        self.last = last
        self._context = context
        self._mint = mint
        self._key = str(context.agent_key.pubkey())
        self._highest_seq = highest_seq
        self._known: deque[tuple[int, str]] = deque(maxlen=2)
        """The `seq` and hash last seen on chain, and of the action since. No read need check these."""

    @classmethod
    async def open(cls, context: Context, mint: str) -> Self:
        def read(connection: Connection) -> tuple[Entry | None, int]:
            key = str(context.agent_key.pubkey())
            return decisions.latest(connection, mint), decisions.highest_seq(connection, mint, key)

        return cls(context, mint, *await context.database.read(read))

    def heading(self, snapshot: Snapshot) -> dict[str, Any]:
        """The fields that place the next record."""
        return {
            "version": 1,
            "cluster": self._context.cluster,
            "program": str(self._context.program),
            "mint": self._mint,
            "index": self.last.record.index + 1 if self.last else 0,
            "previous": self.last.hash if self.last else None,
            "key": self._key,
            "slot": snapshot.slot,
            "time": snapshot.time,
        }

    def seal(self, record: Record) -> Entry:
        return seal(record, self._context.agent_key)

    async def append(self, entry: Entry, *, cost: int = 0, decide: sends.Send | None = None) -> None:
        """An action and its `decide` are stored together, so neither can exist without the other."""

        def write(connection: Connection) -> None:
            decisions.append(connection, entry)
            companions.add_cost(connection, self._mint, cost)
            if decide:
                sends.add(connection, decide)

        await self._context.database.write(write)
        self.last = entry
        if seq := decisions.seq_of(entry.record):
            self._highest_seq = max(self._highest_seq, seq)
            self._known.append((seq, decisions.pinned_hash(entry)))

    def next_seq(self, snapshot: Snapshot) -> int:
        return max(self._highest_seq, snapshot.tail.seq) + 1

    async def accounts_for(self, snapshot: Snapshot) -> bool:
        """Whether the decision on chain, if there is one, is in this log or already written down as a gap."""
        seq, on_chain = snapshot.tail.seq, snapshot.tail.record_hash.hex()
        if seq == 0 or (seq, on_chain) in self._known:
            return True
        if on_chain != await self._context.database.read(decisions.hash_of_seq, self._mint, self._key, seq):
            return False
        self._known.append((seq, on_chain))
        return True
