"""How figures and codes are written on a page. A dash stands for what is not known."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from tailkeeper.companions import wording
from tailkeeper_sdk.decisions.record import Declaration, Gap, Record, Rest, Sleep
from tailkeeper_sdk.decisions.verdict import Reason

UNKNOWN = "\N{EN DASH}"
_NOTES = re.compile(r"(?<=\d) \[(\d+), ([+-]\d[^][]*)]")

_REASONS = {
    Reason.ACT: "It was confident enough, and no gate stopped it.",
    Reason.CHOSE_HOLD: "Holding was the likeliest option.",
    Reason.LOW_CONFIDENCE: "It was less confident than the builder asks.",
    Reason.GATE: "A gate stopped the action.",
    Reason.LATE: "The answer came too late.",
    Reason.UNKNOWN_FACT: "A fact that it needs was unknown.",
    Reason.NO_MODEL: "This keeper has no model for it.",
    Reason.MODEL_FAILED: "The model failed.",
    Reason.BAD_ANSWER: "The model's answer could not be used.",
    Reason.OVER_BUDGET: "The day's budget for the model was used up.",
}
_RESTS = {
    Rest.NO_TRADES: "Asleep until the coin trades again.",
    Rest.SMALL_POT: "Asleep until the pot is large enough to act.",
    Rest.CAPPED: "Asleep until the day's cap has room again.",
    Rest.REVOKED: "Asleep while the script's approval is revoked.",
    Rest.RETIRED: "The companion is retired.",
}


def reason(record: Record) -> str:
    if isinstance(record, Declaration):
        return "The log opens with the approved declaration."
    if isinstance(record, Sleep):
        return _RESTS.get(record.reason, record.reason)
    if isinstance(record, Gap):
        return f"The chain holds decision {record.seq}, and this log lacks it."
    why, detail = _REASONS.get(record.outcome.reason, record.outcome.reason), record.outcome.detail
    return f"{why.rstrip('.')}: {detail}." if detail else why


def noted(line: str) -> list[tuple[str, str | None, str | None]]:
    """A desk's line in pieces: some text, then the base score and the notes of a score that follows it."""
    pieces = [*_NOTES.split(line), None, None]
    return list(zip(map(str, pieces[::3]), pieces[1::3], pieces[2::3], strict=True))


def share(fraction: float | None) -> str:
    return UNKNOWN if fraction is None else f"{fraction:.0%}"


def change(fraction: float | None, digits: int = 0) -> str:
    return UNKNOWN if fraction is None else f"{fraction:+z,.{digits}%}".replace("-", "\N{MINUS SIGN}")


def direction(fraction: float | None) -> str:
    """A class for a change."""
    return "" if not fraction else "up" if fraction > 0 else "down"


def age(at: float | None, now: float) -> str:
    if at is None:
        return UNKNOWN
    seconds = max(0, int(now - at))
    for unit, length in (("d", 86_400), ("h", 3600), ("m", 60)):
        if seconds >= length:
            return f"{seconds // length}{unit}"
    return f"{seconds}s"


def moment(at: float, pattern: str = "%Y-%m-%d %H:%M:%S UTC") -> str:
    return datetime.fromtimestamp(at, UTC).strftime(pattern)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


FILTERS: dict[str, Callable[..., Any]] = {
    "sol": wording.sol,
    "tokens": wording.tokens,
    "bps": wording.percent,
    "duration": wording.duration,
    "number": "{:,}".format,
    "short": lambda address: f"{address[:4]}…{address[-4:]}",
    "weightiest": lambda tags: sorted(tags, key=lambda tag: -abs(tag.points)),
    "kind": lambda record: record.__struct_config__.tag,
    **{each.__name__: each for each in (reason, noted, share, change, direction, age, moment, counted)},
}
