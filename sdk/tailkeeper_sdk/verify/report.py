"""What `verify` found."""

from typing import Literal

from msgspec import Struct

MAX_LISTED = 50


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
    decisions: int = 0
    by_rules: int = 0
    """Decisions whose answer was worked out again from rules.json."""
    recomputed: int = 0
    """Decisions whose time and `facts` were held against the chain's history."""
    facts: list[str] = []
    unsettled: int = 0
    """Of those, the ones with a price, or a change in it, that the history does not settle."""
    rebuilt: bool = False
    """Whether the approved source was built, and gave the deployed binary."""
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
    cannot_prove: list[str] = []

    def mismatch(self, record: int | None, message: str) -> None:
        self.mismatch_count += 1
        if len(self.mismatches) < MAX_LISTED:
            self.mismatches.append(Finding(record, message))

    def conclude(self) -> None:
        self.result = "mismatch" if self.mismatches else "not_checked" if self.not_checked else "ok"
