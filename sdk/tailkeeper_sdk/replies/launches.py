"""Launching a coin, or having an existing one adopted."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from tailkeeper_sdk.replies.coins import Address, Archetype, Directive

MAX_IMAGE_BYTES = 1024 * 1024
MAX_DESCRIPTION = 1000
MAX_LAMPORTS = 1000 * 10**9

Lamports = Annotated[int, Meta(ge=0, le=MAX_LAMPORTS)]
Step = Literal["launch", "create", "open", "close"]


class _Request(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag_field="kind"):
    archetype: Archetype = "balanced"
    directive: Directive = ""


class NewCoin(_Request, frozen=True, kw_only=True, tag="launch"):
    """Give an image and a description to be pinned, or the `uri` of metadata that is ready."""

    name: Annotated[str, Meta(max_length=100)]
    ticker: Annotated[str, Meta(max_length=100)]
    description: Annotated[str, Meta(max_length=MAX_DESCRIPTION)] = ""
    image: bytes | None = None
    uri: Annotated[str, Meta(max_length=200)] = ""
    first_buy: Lamports = 0
    payee: Address | None = None
    """Who gets the creator fees that the pot does not; None means the coin's agent wallet."""
    script: Address | None = None
    """An approved agent; None for a coin with a desk only."""
    pot_bps: Annotated[int, Meta(ge=0, le=10_000)] = 5000
    """The Companion fee: the pot's share of creator fees."""
    pot_seed: Lamports = 0


class ExistingCoin(_Request, frozen=True, kw_only=True, tag="adopt"):
    mint: Address


class Plan(Struct, frozen=True, kw_only=True):
    """All that a launch puts on chain."""

    program: str
    launcher: str
    mint: str
    name: str
    ticker: str
    uri: str
    first_buy: int
    payee: str
    script: str | None
    pot_bps: int
    pot_seed: int


class Unfinished(Struct, frozen=True):
    plan: Plan
    left: list[Step]
    closable: bool
    """False once the coin exists."""


class ToSign(Struct, frozen=True):
    plan: Plan
    step: Step
    chain: str
    """As the Wallet Standard names it."""
    transaction: bytes
    """Lacks only the launcher's signature."""
    buyback_recipient: str | None
    """The one account of a first buy that the plan does not give."""


class Progress(Struct, frozen=True):
    mint: str
    sign: ToSign | None
    """None when there is no more to do."""


class SignedStep(Struct, frozen=True, forbid_unknown_fields=True):
    transaction: Annotated[bytes, Meta(max_length=1232)]
