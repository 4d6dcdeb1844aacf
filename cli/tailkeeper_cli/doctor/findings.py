from collections.abc import AsyncIterator
from typing import Literal

from msgspec import Struct


class Finding(Struct, frozen=True):
    check: str
    result: Literal["ok", "warn", "fail"]
    detail: str
    mend: str | None = None


Findings = AsyncIterator[Finding]


def ok(check: str, detail: str) -> Finding:
    return Finding(check, "ok", detail)


def warn(check: str, detail: str, mend: str) -> Finding:
    """The keeper runs, with something missing."""
    return Finding(check, "warn", detail, mend)


def fail(check: str, detail: str, mend: str) -> Finding:
    return Finding(check, "fail", detail, mend)
