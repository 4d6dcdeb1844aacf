"""The names of the programs' refusals, from their IDLs."""

from functools import cache
from typing import Any, NamedTuple

from tailkeeper_sdk.bundled import COMPANION, STARTER


class Refusal(NamedTuple):
    name: str
    message: str


@cache
def refusals() -> dict[int, Refusal]:
    """By custom error code: the companion's from 7000, and every script's from 8000."""
    errors = COMPANION.idl["errors"] + STARTER.idl["errors"]
    return {error["code"]: Refusal(error["name"], error["msg"]) for error in errors}


def refusal(err: Any) -> Refusal | None:
    """From a failed transaction's `err`, as the RPC gives it. None if neither program refused it."""
    match err:
        case {"InstructionError": [_, {"Custom": int(code)}]}:
            return refusals().get(code)
    return None
