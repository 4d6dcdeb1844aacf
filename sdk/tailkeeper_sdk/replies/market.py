"""The launches that desks hunt."""

from typing import Literal

from msgspec import Struct

News = Literal["launch", "graduation"]


class Summary(Struct):
    mode: Literal["poll", "push"]
    feed_connected: bool
    prices_current: bool
    read_at: float | None
    young: int
    held: int
    launches: int
    """Since the keeper started, like the counts below."""
    graduations: int
    screened: int
    dropped: dict[str, int]


class Tag(Struct, frozen=True):
    part: str
    text: str
    """A fact that can be checked on chain."""
    key: str
    """The same without its number."""
    points: int
    prior: bool
    """Its points are a judgement, and were not fitted."""


class Sighting(Struct, frozen=True):
    """A launch as it was scored. It leaves out the name, so that no prompt can be given one."""

    mint: str
    ticker: str
    at: float
    score: int
    base: int
    """The score before the record's calibration."""
    tags: tuple[Tag, ...]
    notes: tuple[str, ...]
    """What the calibration moved."""
    cap: int
    progress: float
    mayhem: bool


class Listing(Struct, frozen=True):
    """A row of the market board."""

    launch: Sighting
    name: str
    created_at: float | None
    caps: list[int]
    """Its market cap over the last five minutes, oldest first."""


class Headline(Struct, frozen=True):
    """The data of a `market` event."""

    news: News
    at: float
    mint: str
    ticker: str
    name: str
    mayhem: bool | None
