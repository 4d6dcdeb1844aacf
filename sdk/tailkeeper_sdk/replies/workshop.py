"""Submissions to the Workshop, their readings, and approved source."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Stage = Literal["building", "failed", "ready", "approved", "rejected"]
Kind = Literal["companion", "pair"]
MAX_REASONS = 2000


class Upload(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    files: dict[str, str]
    """Text by path: keeper.json, agent.json, rules.json, .rs files under src/, and a pair's hook/."""


class Flag(Struct, frozen=True):
    kind: str
    message: str
    fault: bool
    """Whether the code breaks its declaration. Any other flag is a thing to know."""


class Judgement(Struct, frozen=True):
    """A declared option, beside what the compiled code did with it."""

    code: int
    name: str
    about: str
    did: list[str]
    faults: list[str]
    """The kinds of the faults that concern it."""


class Prose(Struct, frozen=True):
    model: str
    text: str | None
    """None if the model failed. It read the builder's text, which can mislead it."""


class Reading(Struct, frozen=True):
    binary_hash: str
    binary_bytes: int
    trials: int
    may_do: list[str]
    worst_case: str
    options: list[Judgement]
    flags: list[Flag]
    prose: Prose | None = None

    @property
    def faults(self) -> list[Flag]:
        return [flag for flag in self.flags if flag.fault]


class Ticket(Struct, frozen=True):
    id: str
    """Whoever knows it can follow the submission."""
    name: str
    kind: Kind
    builder: str
    source_hash: str
    submitted_at: float
    status: Stage
    script: str | None
    """Its program id, once it is approved."""
    reasons: str
    """Why it was rejected."""


class Submission(Ticket, frozen=True):
    log: str
    """The build's."""
    reading: Reading | None


class Dossier(Struct, frozen=True):
    """All that the admin needs to judge a submission and to deploy it."""

    submission: Submission
    files: dict[str, str]
    program: str
    """The companion program."""
    script: str
    seed: str
    """With the admin's address, it gives `script`."""
    binary: bytes | None


class Rejection(Struct, frozen=True, forbid_unknown_fields=True):
    reasons: Annotated[str, Meta(max_length=MAX_REASONS)]


class DemoChain(Struct, frozen=True):
    rpc_url: str


class Published(Struct, frozen=True):
    script: str
    program: str
    """The companion program, for which it was built."""
    name: str
    source_hash: str
    files: dict[str, str]
