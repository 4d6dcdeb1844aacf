"""The approved agents that a launcher can pick, each described from its declaration and its approval."""

import asyncio
import math
import time

from tailkeeper.keeper import Keeper
from tailkeeper.launching.describing import reading, worst_case
from tailkeeper.store import overview
from tailkeeper_sdk.companion.accounts import Approval
from tailkeeper_sdk.companion.addresses import approval_address
from tailkeeper_sdk.companion.deployment import Deployment, program_data_address
from tailkeeper_sdk.declarations.agent import Agent
from tailkeeper_sdk.keys import address
from tailkeeper_sdk.replies.agents import Offer, TrackRecord
from tailkeeper_sdk.rpc import Rpc, RpcError

_FRESH_S = 10


class Catalog:
    def __init__(self, keeper: Keeper, rpc: Rpc) -> None:
        self._keeper = keeper
        self._rpc = rpc
        self._reading = asyncio.Lock()
        self._found: list[Offer] | RpcError = []
        self._read_at = -math.inf

    async def offers(self, *, fresh: bool = False) -> list[Offer]:
        """A few seconds old at most, a failure too, so that visitors cannot spend the RPC's quota."""
        async with self._reading:
            if fresh or time.monotonic() > self._read_at + _FRESH_S:
                try:
                    self._found = await self._read()
                except RpcError as error:
                    self._found = error
                self._read_at = time.monotonic()
            if isinstance(self._found, RpcError):
                raise self._found.with_traceback(None)
            return self._found

    async def _read(self) -> list[Offer]:
        keeper, program = self._keeper, self._keeper.program
        if not (every := await keeper.database.read(overview.declared)):
            return []
        scripts = [approval_address(program, address(each.script)) for each in every]
        code, *accounts = (await self._rpc.accounts([program_data_address(program), *scripts])).accounts
        authority = Deployment.from_bytes(code.data if code else b"").authority
        records = await keeper.database.read(overview.track_records)
        unavailable = await keeper.companions.unavailable_facts()
        offers = []
        for declared, account in zip(every, accounts, strict=True):
            approval = Approval.from_bytes(account.data) if account and account.data else None
            if approval is None or approval.revoked_at is not None:
                continue
            agent, terms = Agent.from_value(declared.agent) if declared.agent else None, approval.terms
            offers.append(
                Offer(
                    script=declared.script,
                    name=declared.name,
                    declaration=declared.agent,
                    reading=reading(agent),
                    worst_case=worst_case(terms.caps),
                    step_bps=terms.caps.step_bps,
                    day_bps=terms.caps.day_bps,
                    builder=str(terms.builder),
                    builder_bps=terms.builder_bps,
                    model=keeper.companions.model_name(declared),
                    missing_facts=[fact for fact in (agent.state if agent else ()) if fact in unavailable],
                    track_record=records.get(declared.script, TrackRecord(0, 0, 0)),
                    program=str(program),
                    upgrade_authority=str(authority) if authority else None,
                )
            )
        return offers
