"""An adopted coin."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

MAX_DIRECTIVE = 600


def exactly(pattern: str) -> Meta:
    """Python's `$` alone would let a final newline through."""
    return Meta(pattern=rf"^{pattern}$(?!\n)")


Address = Annotated[str, exactly("[1-9A-HJ-NP-Za-km-z]{32,44}"), Meta(description="In base58.")]
Archetype = Literal["balanced", "degen", "jester", "analyst", "watchdog"]
Mode = Literal["calls", "live"]
Directive = Annotated[str, Meta(max_length=MAX_DIRECTIVE)]


class Coin(Struct, frozen=True):
    mint: str
    name: str
    ticker: str
    dev: str
    """The wallet that launched or adopted it, and alone may change its desk."""
    adopted_at: float
    archetype: Archetype = "balanced"
    directive: str = ""
    script: str | None = None
    """Its companion's script; None for a coin with a desk only."""


class DeskChange(Struct, frozen=True, forbid_unknown_fields=True):
    """What is left out stays as it is."""

    archetype: Archetype | None = None
    directive: Directive | None = None
    mode: Mode | None = None
    """`live` arms the desk, and `calls` disarms it."""
