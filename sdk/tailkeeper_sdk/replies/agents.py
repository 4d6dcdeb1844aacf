"""Approved agents, and the companions that run them."""

from typing import Any

from msgspec import Struct

from tailkeeper_sdk.decisions.record import Entry


class Use(Struct, frozen=True):
    """One of the pot's two assets, against its caps."""

    balance: int
    spent_today: int
    allowance: int
    """The most that a step could spend now."""


class Status(Struct, frozen=True):
    """A companion as the chain last showed it."""

    slot: int
    time: int
    program: str
    pot: str
    payee: str
    pot_share_bps: int
    step_bps: int
    day_bps: int
    sol: Use
    coin: Use
    steps: int
    graduated: bool
    model: str | None
    """What decides here; None means that it always holds."""
    fees_to_pot: int
    """Creator fees that this keeper's sweeps have paid out, like the next."""
    fees_to_payee: int
    retirable_at: int | None
    """When its launcher may retire it, if nothing changes; None once it is retired."""


class AgentView(Struct, frozen=True):
    script: str
    name: str
    declaration: dict[str, Any] | None
    """The normal form of agent.json; None for a script that always holds."""
    status: Status | None
    """None until the keeper has read the chain."""
    journal: list[Entry]
    """The latest actions that a step spent, newest first."""


class TrackRecord(Struct, frozen=True):
    """Over the coins that run it on this keeper."""

    coins: int
    records: int
    """In their logs, holds included."""
    actions: int
    """Decisions that a step spent."""


class Offer(Struct, frozen=True):
    """An approved agent, as a launcher should know it."""

    script: str
    name: str
    declaration: dict[str, Any] | None
    reading: list[str]
    """What it may do, in sentences."""
    worst_case: str
    step_bps: int
    day_bps: int
    builder: str
    builder_bps: int
    model: str | None
    """What decides for it on this keeper; None means that it always holds."""
    missing_facts: list[str]
    """Facts that it declares and this keeper's RPC cannot give. While there is one, it holds."""
    track_record: TrackRecord
    program: str
    upgrade_authority: str | None
    """Who can replace the companion program. Nobody can replace an approved script."""
