"""Fetches much of a chain's history at once."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from tailkeeper_sdk.rpc import NoHistory, Rpc, Transaction

T = TypeVar("T")
_AT_ONCE = 16


async def for_each(items: Iterable[T], work: Callable[[T], Awaitable[None]]) -> None:
    queue = iter(items)

    async def drain() -> None:
        for item in queue:
            await work(item)

    workers = [asyncio.create_task(drain()) for _ in range(_AT_ONCE)]
    try:
        await asyncio.gather(*workers)
    finally:
        for worker in workers:
            worker.cancel()


async def read_transactions(rpc: Rpc, signatures: Iterable[str], take: Callable[[Transaction], None]) -> int:
    """Hands over each successful one once, in no order. Returns how many could not be read."""
    unreadable = 0

    async def read(signature: str) -> None:
        nonlocal unreadable
        try:
            transaction = await rpc.transaction(signature)
        except NoHistory:
            transaction = None
        # Without its inner instructions, a transaction may hide a `decide` or a trade.
        if transaction is None or transaction.meta.inner_instructions is None:
            unreadable += 1
        elif transaction.meta.err is None:
            take(transaction)

    await for_each(dict.fromkeys(signatures), read)
    return unreadable
