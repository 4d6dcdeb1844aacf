"""Many small reads of accounts, in few calls."""

import asyncio
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from tailkeeper_sdk.rpc.replies import Account, Accounts

MAX_ACCOUNTS = 100
_CALLS_AT_ONCE = 4


class _Fetch(Protocol):
    async def __call__(self, addresses: Sequence[str], *, min_slot: int) -> Accounts: ...


class _Read(NamedTuple):
    addresses: Sequence[str]
    min_slot: int
    done: asyncio.Future[Accounts]


class Gatherer:
    """Reads that wait together share a call. None waits for company, so a busier node gets fuller calls."""

    def __init__(self, fetch: _Fetch) -> None:
        self._fetch = fetch
        self._queued: deque[_Read] = deque()
        self._callers: set[asyncio.Task[None]] = set()

    async def read(self, addresses: Sequence[str], *, min_slot: int) -> Accounts:
        """Up to 100, all at one slot."""
        done: asyncio.Future[Accounts] = asyncio.get_running_loop().create_future()
        self._queued.append(_Read(addresses, min_slot, done))
        if len(self._callers) < _CALLS_AT_ONCE:
            self._callers.add(asyncio.create_task(self._serve()))
        found = await done
        # A shared call asks for the lowest slot, so that one reader who is ahead cannot fail the others.
        return found if found.slot >= min_slot else await self._fetch(addresses, min_slot=min_slot)

    def close(self) -> None:
        for caller in self._callers:
            caller.cancel()

    async def _serve(self) -> None:
        try:
            while self._queued:
                await self._call(*self._take())
        finally:
            self._callers.discard(asyncio.current_task())

    def _take(self) -> tuple[list[_Read], dict[str, Account | None]]:
        reads, wanted = list[_Read](), dict[str, Account | None]()
        while self._queued:
            more = dict.fromkeys(each for each in self._queued[0].addresses if each not in wanted)
            if reads and len(wanted) + len(more) > MAX_ACCOUNTS:
                break
            reads.append(self._queued.popleft())
            wanted |= more
        return reads, wanted

    async def _call(self, reads: list[_Read], wanted: dict[str, Account | None]) -> None:
        try:
            slot, accounts = await self._fetch(list(wanted), min_slot=min(read.min_slot for read in reads))
        except Exception as error:
            for read in reads:
                if not read.done.cancelled():
                    read.done.set_exception(error)
            return
        wanted.update(zip(wanted, accounts, strict=True))
        for read in reads:
            if not read.done.cancelled():
                read.done.set_result(Accounts(slot, [wanted[address] for address in read.addresses]))
