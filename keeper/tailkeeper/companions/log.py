"""The writing end of one coin's decision log."""

from typing import Any, Self

from sqlalchemy import Connection

from tailkeeper.companions.context import Context
from tailkeeper.companions.snapshot import Snapshot
from tailkeeper.store import companions, decisions, sends
from tailkeeper_sdk.decisions.record import Entry, Record, seal


class DecisionLog:
    def __init__(self, context: Context, mint: str, last: Entry | None) -> None:
        self.last = last
        self._context = context
        self._mint = mint
        self._key = str(context.agent_key.pubkey())

    @classmethod
    async def open(cls, context: Context, mint: str) -> Self:
        return cls(context, mint, await context.database.read(decisions.latest, mint))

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

    async def next_seq(self, snapshot: Snapshot) -> int:
        logged = await self._context.database.read(decisions.highest_seq, self._mint, self._key)
        return max(logged, snapshot.tail.seq) + 1

    async def accounts_for(self, snapshot: Snapshot) -> bool:
        """Whether the decision on chain, if there is one, is in this log or already written down as a gap."""
        seq, on_chain = snapshot.tail.seq, snapshot.tail.record_hash.hex()
        return seq == 0 or on_chain == await self._context.database.read(
            decisions.hash_of_seq, self._mint, self._key, seq
        )
