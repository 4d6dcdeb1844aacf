"""Log lines as text or JSON. Whoever wrote them, secrets are masked and control characters defused."""

import logging
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from urllib.parse import unquote

import msgspec

MASK = "***"
# Shorter text is no key, and masking it would garble ordinary words.
_SHORTEST_SECRET = 8
_URL = re.compile(r"\b([a-z][a-z0-9+]{1,24}://)(?:[^\s/]*@)?([^\s/?#'\"]*)([^\s'\"]*)", re.IGNORECASE)
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


class Masker:
    """Hides `secrets`, the long parts of those that are addresses, and all but the host of any address."""

    def __init__(self, secrets: Iterable[str]) -> None:
        parts = {part for secret in secrets for part in _parts(secret) if len(part) >= _SHORTEST_SECRET}
        self._parts = sorted(parts | set(map(unquote, parts)), key=len, reverse=True)

    def __call__(self, text: str) -> str:
        text = _URL.sub(lambda url: url[1] + url[2] + (f"/{MASK}" if url[3].strip("/.,:)") else url[3]), text)
        for part in self._parts:
            text = text.replace(part, MASK)
        return text


def _parts(secret: str) -> list[str]:
    if not _URL.match(secret := secret.strip()):
        return [secret]
    # A provider may quote the key alone, from the password, the path or the query.
    addresses = [url for each in re.split(r"[\s,]+", secret) if (url := _URL.match(each))]
    passwords = re.findall(r"://[^\s/:]*:([^\s/]*)@", secret)
    rests = [part for url in addresses for part in re.split(r"[/?&=#]", url[3])]
    return passwords + [part for part in rests if not (part.isalpha() and part.islower() and len(part) < 16)]


class Lines(logging.Formatter):
    def __init__(self, mask: Masker, *, as_json: bool) -> None:
        super().__init__()
        self._mask = mask
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": _CONTROL.sub(" ", self._mask(record.getMessage())),
        }
        fields |= {name: str(getattr(record, name)) for name in ("alert", "subject") if hasattr(record, name)}
        if record.exc_info:
            lines = self._mask(self.formatException(record.exc_info)).splitlines()
            fields["traceback"] = "".join(f"\n  {_CONTROL.sub(' ', line)}" for line in lines)
        fields = {name: text.encode(errors="replace").decode() for name, text in fields.items()}
        if self._as_json:
            return msgspec.json.encode(fields).decode()
        level = f"ALERT {fields['alert']}" if "alert" in fields else record.levelname
        return f"{fields['time']} {level} {fields['message']}{fields.get('traceback', '')}"
