"""One keeper among several: it renews its leases, and runs the work of those that it holds."""

import asyncio
import logging
import math
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple, Self

from sqlalchemy import Connection

from tailkeeper.loops import Loops
from tailkeeper.store import leases
from tailkeeper.store.backend import Unavailable
from tailkeeper.store.database import Database
from tailkeeper.store.leases import LEAD, Lease, Peer
from tailkeeper_sdk.clock import Clock
from tailkeeper_sdk.errors import BadInput

log = logging.getLogger(__name__)

RENEW_S = 1
LEASE_S = 8
Duty = Callable[[str, Database], Awaitable[object]]
"""Given a lease's name and the database under that lease, it works until it is cancelled."""


class Apart(BadInput):
    def __init__(self) -> None:
        super().__init__(
            "a running keeper uses this database with another data folder:"
            " all must share one folder, since it holds the wallets' keys"
        )


class _Held(NamedTuple):
    lease: Lease
    task: asyncio.Task[None]


class Member:
    """Use it with `async with`: leaving stops its work and frees its leases at once.

    `is_near(keeper_id)` says whether that keeper runs on our data folder.
    """

    def __init__(
        self, database: Database, clock: Clock, is_near: Callable[[str], bool] = lambda _: True
    ) -> None:
        self.id = secrets.token_hex(8)
        self.address = ""
        self.leader: Peer | None = None
        self.keepers = 0
        self._database = database
        self._clock = clock
        self._is_near = is_near
        self._loops = Loops(clock)
        self._held: dict[str, _Held] = {}
        self._sure_until = -math.inf

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for held in self._held.values():
            held.task.cancel()
        await asyncio.gather(*(held.task for held in self._held.values()), return_exceptions=True)
        with suppress(Unavailable):
            await self._database.write(leases.dismiss, self.id)

    @property
    def current(self) -> bool:
        """False once another keeper may have taken our leases. Safety rests on the fence, not on this."""
        return self._clock.now() < self._sure_until

    @property
    def holding(self) -> list[str]:
        return [name for name, held in self._held.items() if not held.lease.ended]

    async def join(self, duty: Duty) -> None:
        """A keeper that was killed looks like one on another folder, until its time runs out."""
        give_up_at = self._clock.now() + LEASE_S + 2 * RENEW_S
        while True:
            try:
                return await self.renew(duty)
            except Apart:
                if self._clock.now() > give_up_at:
                    raise
            await self._clock.sleep(RENEW_S)

    async def renew(self, duty: Duty) -> None:
        """Call it every `RENEW_S`."""
        began = self._clock.now()
        ended = [held.lease.token for held in self._held.values() if held.lease.ended]
        try:
            tokens, self.leader, self.keepers = await self._database.write_first(partial(self._renew, ended))
        except Exception:
            if not self.current:
                self._stop_all_but({})
            raise
        self._sure_until = began + LEASE_S
        self._stop_all_but(tokens)
        # A name whose earlier work is still stopping waits for the next round.
        for name in [name for name in tokens if name not in self._held]:
            self._start(Lease(name, tokens[name]), duty)

    def _renew(self, ended: list[int], connection: Connection) -> tuple[dict[str, int], Peer | None, int]:
        now = leases.time_of(connection, self._clock.now())
        living = leases.living(connection, now)
        if self.id not in living and not all(map(self._is_near, living)):
            raise Apart
        leases.renew(connection, Peer(self.id, self.address), now + LEASE_S)
        leases.dismiss_lapsed(connection, now)
        leases.release(connection, ended)
        among = len({self.id, *living})
        return leases.take_share(connection, self.id, among), leases.leader(connection), among

    def _start(self, lease: Lease, duty: Duty) -> None:
        work = partial(duty, lease.name, self._database.under(lease))
        task = asyncio.create_task(self._loops.persist(lease.name, work), name=f"lease {lease.name}")
        lease.on_end.append(task.cancel)
        self._held[lease.name] = _Held(lease, task)
        if lease.name == LEAD:
            log.info("this keeper leads: it has the market, the desks and their wallets")
            lease.on_end.append(partial(log.warning, "this keeper no longer leads"))

    def _stop_all_but(self, tokens: dict[str, int]) -> None:
        for name, (lease, task) in list(self._held.items()):
            if tokens.get(name) != lease.token:
                lease.end()
            if lease.ended and task.done():
                del self._held[name]
