"""A saved market: what `tailkeeper record` wrote, or a folder of price paths."""

from pathlib import Path

from tailkeeper_sdk.tape.base import BadTape, Tape
from tailkeeper_sdk.tape.events import (
    Event,
    Graduated,
    Inspected,
    Launched,
    OtherQuote,
    Outage,
    Priced,
    Restored,
    Traded,
)
from tailkeeper_sdk.tape.paths import TICKS_NAME, PathsTape
from tailkeeper_sdk.tape.recording import RecordedTape, TapeWriter

__all__ = [
    "BadTape",
    "Event",
    "Graduated",
    "Inspected",
    "Launched",
    "OtherQuote",
    "Outage",
    "Priced",
    "Restored",
    "Tape",
    "TapeWriter",
    "Traded",
    "open_tape",
]


def open_tape(path: Path, *, since: float | None = None, until: float | None = None) -> Tape:
    """Opens a recording, a folder of price paths, or one ticks file of such a folder.

    `since` leaves out the coins that appeared before it, and `until` ends the tape. Both are Unix seconds.
    """
    if not path.exists():
        raise BadTape(path, "no such file or folder")
    if path.is_dir() or TICKS_NAME.fullmatch(path.name):
        return PathsTape(path, since, until)
    return RecordedTape(path, since, until)
