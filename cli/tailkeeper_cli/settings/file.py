"""Reads a settings file: lines of NAME=value. No error repeats a value, since many are secret."""

import io
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from pathlib import Path

from dotenv.parser import parse_stream

from tailkeeper.settings import PREFIX
from tailkeeper_sdk.errors import BadInput

_MAX_BYTES = 1 << 20
_CURLY_QUOTES = tuple("\u2018\u2019\u201c\u201d\u201e\u00ab")


def read(path: Path, known: Collection[str]) -> dict[str, str]:
    values: dict[str, str] = {}
    lines: dict[str, int] = {}
    faults = []
    for key, value, (text, start), broken in parse_stream(io.StringIO(_text(path))):
        name = (key or "").upper()
        line = start + text[: len(text) - len(text.lstrip())].count("\n")
        if key is None and not broken:
            continue
        if value is None or "\n" in value:
            fault = "write NAME=value, with any quotes closed on that line, or start a comment with #"
        elif name not in known:
            fault = unknown(name, known)
        elif values.get(name, value) != value:
            fault = f"{name} is also set on line {lines[name]}: keep one"
        elif value.startswith(_CURLY_QUOTES):
            fault = f"{name} has curly quotes: use straight ones, or none"
        elif not value.isprintable():
            fault = f"{name} holds an invisible character: type it again"
        else:
            values[name], lines[name] = value, line
            continue
        faults.append(f"{path}, line {line}: {fault}")
    refuse(faults)
    return values


def unknown(name: str, known: Iterable[str]) -> str:
    stems = [each.removeprefix(PREFIX) for each in known]
    stem = name.removeprefix(PREFIX)
    close = get_close_matches(stem, stems, n=1) or [each for each in sorted(stems) if stem in each.split("_")]
    if close:
        return f"{name!a} is not a setting. Did you mean {PREFIX}{close[0]}?"
    # What does not even look like one may be a secret that was pasted on the wrong line.
    return f"{ascii(name) if name.startswith(PREFIX) else 'that'} is not a setting"


def refuse(faults: list[str]) -> None:
    if faults:
        raise BadInput("\n".join(faults[:10]))


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise BadInput(f"{path} is over 1 MB, which no settings file is")
        if "\0" not in (text := path.read_text("utf-8-sig")):
            return text
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        pass
    raise BadInput(f"{path} is not UTF-8 text: save it as UTF-8")
