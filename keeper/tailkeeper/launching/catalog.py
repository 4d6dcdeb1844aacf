"""The approved agents that a launcher can pick, each described from its declaration and its approval."""

import asyncio
import math
import time

from tailkeeper.companions.wording import duration, percent
from tailkeeper.keeper import Keeper
from tailkeeper.store import overview
from tailkeeper_sdk.companion.accounts import Approval
from tailkeeper_sdk.companion.addresses import approval_address
from tailkeeper_sdk.companion.caps import Caps
from tailkeeper_sdk.companion.deployment import Deployment, program_data_address
from tailkeeper_sdk.declarations.agent import Agent
from tailkeeper_sdk.keys import address
from tailkeeper_sdk.pump.maths import BPS
from tailkeeper_sdk.replies.agents import Offer, TrackRecord

_FRESH_S = 10


def reading(agent: Agent | None) -> list[str]:
    if agent is None:
        return ["It has no agent.json, so no model decides for it and every step holds."]
    when = "after the coin trades" if agent.cadence.on == "trade" else "on a timer"
    return [
        f"It decides {when}, at most once in {duration(agent.cadence.min_secs)}.",
        f"It sees these facts: {', '.join(agent.state)}.",
        f"It holds unless it is at least {agent.confidence:.0%} confident.",
        *(f"It holds when “yes” is over {gate.max:.0%} likely for: {gate.ask}" for gate in agent.gates or ()),
    ]


def worst_case(caps: Caps) -> str:
    week = 1 - (1 - caps.day_bps / BPS) ** 7
    return (
        f"If every choice is bad, the pot can lose {percent(caps.step_bps)} in a step and"
        f" {percent(caps.day_bps)} in a day, which is {math.ceil(round(week * 100, 6))}% in a week."
        " In time, that is all that it is paid. It cannot touch holders' tokens or the payee's share."
    )


class Catalog:
    def __init__(self, keeper: Keeper) -> None:
        self._keeper = keeper
        self._reading = asyncio.Lock()
        self._offers: list[Offer] = []
        self._read_at = -math.inf

    async def offers(self, *, fresh: bool = False) -> list[Offer]:
        """A few seconds old at most, so that visitors cannot spend the RPC's quota."""
        async with self._reading:
            if fresh or time.monotonic() > self._read_at + _FRESH_S:
                self._offers, self._read_at = await self._read(), time.monotonic()
            return self._offers

    async def _read(self) -> list[Offer]:
        keeper, program = self._keeper, self._keeper.program
        if not (every := await keeper.database.read(overview.declared)):
            return []
        scripts = [approval_address(program, address(each.script)) for each in every]
        code, *accounts = (await keeper.rpc.accounts([program_data_address(program), *scripts])).accounts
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
