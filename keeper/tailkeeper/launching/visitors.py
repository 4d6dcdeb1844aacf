"""The keeper's RPC, as visitors may use it."""

import asyncio
from typing import TypeVar

from tailkeeper_sdk.rpc import RateLimited, Rpc

T = TypeVar("T")
MAX_WAITING = 32


class VisitorsRpc(Rpc):
    """One call at a time, so however many visitors there are, a decision waits behind one of their calls."""

    def __init__(self, rpc: Rpc) -> None:
        self._rpc = rpc
        self._turn = asyncio.Lock()
        self._waiting = 0

    async def call(self, method: str, *params: object, shape: type[T], retry: bool = True) -> T:
        if self._waiting >= MAX_WAITING:
            raise RateLimited(None)
        self._waiting += 1
        try:
            async with self._turn:
                return await self._rpc.call(method, *params, shape=shape, retry=retry)
        finally:
            self._waiting -= 1
