"""Strict JSON, as editors save it, with errors that say what was typed wrongly and where."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from tailkeeper_sdk.errors import BadInput

MAX_DEPTH = 8
_LITERALS = re.compile(r'"(?:[^"\\]|\\.)*"|(NaN|Infinity)|([\[{])|([\]}])')


class Fault(NamedTuple):
    path: str
    """A field, such as `options[1].name`; a line; or empty for the whole file."""
    message: str


class Invalid(BadInput):
    def __init__(self, filename: str, faults: list[Fault]) -> None:
        super().__init__("\n".join(": ".join(filter(None, (filename, *fault))) for fault in faults))
        self.filename = filename
        self.faults = faults


def path_of(*steps: str | int) -> str:
    def spell(step: str | int) -> str:
        if isinstance(step, int):
            return f"[{step}]"
        return f".{step}" if step.isidentifier() else f"[{json.dumps(step)}]"

    return "".join(map(spell, steps)).removeprefix(".")


class _Object(dict[str, Any]):
    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.repeated = [key for key, times in Counter(key for key, _ in pairs).items() if times > 1]


def parse(filename: str, raw: bytes, max_bytes: int) -> tuple[Any, list[Fault]]:
    """The value, and a fault for each repeated key. Raises `Invalid` if there is no value."""
    try:
        text = raw.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise Invalid(
            filename, [Fault(f"line {line}", "is not UTF-8 text: save the file as UTF-8")]
        ) from None
    # Measured like this, a file does not go over the limit by being saved on Windows.
    if len(text.encode()) > max_bytes:
        raise Invalid(filename, [Fault("", f"is over {max_bytes:,} bytes")])
    try:
        _refuse_what_python_allows(text)
        value = json.loads(text, object_pairs_hook=_Object, parse_float=_number, parse_int=_number)
    except json.JSONDecodeError as error:
        position, cause = _cause(error)
        raise Invalid(filename, [Fault(f"line {text.count(chr(10), 0, position) + 1}", cause)]) from None
    return value, list(_repeats(value))


def _number(digits: str) -> int | float:
    # JSON has one kind of number, so 2.0 is the integer 2.
    value = float(digits)
    return int(value) if value.is_integer() else value


def _refuse_what_python_allows(text: str) -> None:
    depth = 0
    for match in _LITERALS.finditer(text):
        constant, opens, closes = match.groups()
        depth += bool(opens) - bool(closes)
        if constant:
            raise json.JSONDecodeError(f"{constant} is not a JSON number", text, match.start())
        if depth > MAX_DEPTH:
            raise json.JSONDecodeError(f"nested more than {MAX_DEPTH} deep", text, match.start())


def _cause(error: json.JSONDecodeError) -> tuple[int, str]:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not error.doc.strip():
        return 0, "the file is empty"
    if re.match(r",\s*[\]}]", rest):
        return error.pos, "a trailing comma"
    if before.endswith(",") and rest.startswith(("]", "}")):
        return len(before), "a trailing comma"
    if rest.startswith(("//", "/*", "#")):
        return error.pos, "a comment, which JSON does not have"
    if rest.startswith("```"):
        return error.pos, "a Markdown fence: keep only what is inside it"
    if rest.startswith(("'", "\u2018", "\u201c", "\u201d", "\u201e")):
        return error.pos, 'a quotation mark other than the straight "'
    if not rest:
        return len(before), "the file ends before its last bracket"
    if rest[0] in "\n\t":
        return error.pos, "a line break or a tab inside a string, or a missing closing quote"
    if not rest[0].isprintable():
        return error.pos, f"an invisible character, U+{ord(rest[0]):04X}"
    return error.pos, f"{error.msg.removesuffix(' at')} (column {error.colno})"


def _repeats(value: object, *at: str | int) -> Iterator[Fault]:
    if isinstance(value, _Object):
        yield from (Fault(path_of(*at, key), "is given more than once") for key in value.repeated)
        for key, item in value.items():
            yield from _repeats(item, *at, key)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _repeats(item, *at, index)
