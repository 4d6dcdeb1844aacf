"""What `verify` found."""

from typing import Literal

from msgspec import Struct

MAX_LISTED = 50

CANNOT_PROVE = (
    "that a hosted model gave these probabilities",
    "that the facts in the records were true, since none was recomputed",
)


class Finding(Struct, frozen=True):
    record: int | None
    """The index of the record concerned, or of the place where one is missing."""
    message: str


class Report(Struct):
    mint: str
    result: Literal["ok", "mismatch", "not_checked"] = "not_checked"
    slot: int | None = None
    """The chain is checked up to this slot."""
    program: str | None = None
    upgrade_authority: str | None = None
    """Who can replace the companion program: an address, "nobody", or None if that was not read."""
    script: str | None = None
    records: int = 0
    actions: int = 0
    spent: int = 0
    standing: int = 0
    expired: int = 0
    never_landed: int = 0
    """By `slot`. These four add up to `actions` when the whole history was read."""
    unpinned: int = 0
    """Records after the last `decide`. The keeper could still rewrite them."""
    mismatch_count: int = 0
    mismatches: list[Finding] = []
    """The first `MAX_LISTED`."""
    not_checked: list[str] = []
    cannot_prove: tuple[str, ...] = CANNOT_PROVE

    def mismatch(self, record: int | None, message: str) -> None:
        self.mismatch_count += 1
        if len(self.mismatches) < MAX_LISTED:
            self.mismatches.append(Finding(record, message))

    def conclude(self) -> None:
        self.result = "mismatch" if self.mismatches else "not_checked" if self.not_checked else "ok"
