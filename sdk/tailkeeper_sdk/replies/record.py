"""The record that all desks share."""

from typing import Literal

from msgspec import Struct

from tailkeeper_sdk.replies.desks import Rate, Skip

Group = Literal["origin", "thinker", "band", "tag", "stage", "hour", "model by hour", "screen by hour"]


class Shift(Struct, frozen=True):
    group: Group
    name: str
    points: int
    hits: int
    decided: int
    lift: float
    """Its hit rate, shrunk toward the base rate, less the base rate."""

    @property
    def note(self) -> str:
        return f"{self.points:+} {self.name} ({self.hits / self.decided:.0%} of {self.decided})"


class SameHours(Struct, frozen=True):
    """The two thinkers' hit rates, weighted to one mix of the hours in which both made calls."""

    hours: int
    model: float
    model_decided: int
    screen: float
    screen_decided: int


class Insights(Struct, frozen=True):
    calls: Rate
    skips: Rate
    by_band: dict[str, Rate]
    by_thinker: dict[str, Rate]
    same_hours: SameHours | None
    by_tag: dict[str, Rate]
    """From here on, calls and skips together."""
    by_stage: dict[str, Rate]
    by_hour: dict[str, Rate]
    biggest_misses: list[Skip]


class Record(Struct, frozen=True):
    at: float
    days: float
    insights: Insights
    calibration: list[Shift]
    """The shifts in force: none while calibration is off."""
    lines: list[str]
    """The opening of every desk's prompt."""


class Digest(Struct, frozen=True):
    """One UTC day's finished calls and skips, counting a coin once."""

    day: str
    calls: Rate
    skips: Rate
    tags: dict[str, Rate]
    """The commonest first."""
    record: list[str]
    patterns: str | None = None
    """A model's reading of these numbers. It is for people, and never goes into a prompt."""
    model: str | None = None
