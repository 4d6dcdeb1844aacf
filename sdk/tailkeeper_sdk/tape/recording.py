"""The format that `record` writes: JSON lines between a versioned header and an end mark."""

import gzip
from collections import Counter, deque
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import msgspec

from tailkeeper_sdk.tape.base import BadTape, Tape, lines_of
from tailkeeper_sdk.tape.events import Event, Outage, Restored, Time

VERSION = 1


class _Header(msgspec.Struct):
    format: Literal["tailkeeper-tape"]
    version: int
    start: Time


class _Ended(msgspec.Struct, tag="ended"):
    at: Time


_decode_line = msgspec.json.Decoder(Event | _Ended).decode


class TapeWriter:
    """Writes a new tape, gzipped if its name ends in .gz. It is whole once it has been closed."""

    def __init__(self, path: Path, start: float) -> None:
        self._path = path
        with self._writing():
            self._file = gzip.open(path, "xb") if path.suffix == ".gz" else path.open("xb")  # noqa: SIM115
        self._latest = start
        self.written: Counter[type[Event]] = Counter()
        self._put(_Header("tailkeeper-tape", VERSION, start))

    def write(self, event: Event) -> None:
        if event.at < self._latest:  # the wall clock may step back, but a tape may not
            event = msgspec.structs.replace(event, at=self._latest)
        self._latest = event.at
        self._put(event)
        self.written[type(event)] += 1

    def flush(self, now: float) -> None:
        """Saves what has been written, and makes the tape last until `now` even if nothing happened."""
        self._latest = max(self._latest, now)
        with self._writing():
            self._file.flush()

    def close(self) -> None:
        with self._writing(), self._file:
            self._put(_Ended(self._latest))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _put(self, line: msgspec.Struct) -> None:
        with self._writing():
            self._file.write(msgspec.json.encode(line) + b"\n")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except FileExistsError:
            raise BadTape(self._path, "already exists, and a tape is never overwritten") from None
        except OSError as error:
            raise BadTape(self._path, f"cannot be written: {error.strerror}") from None


class RecordedTape(Tape):
    def __init__(self, path: Path, since: float | None, until: float | None) -> None:
        super().__init__(since, until)
        self._path = path
        with closing(self._lines()) as lines:
            self._recorded_from = self._read_header(lines)

    @property
    def start(self) -> float:
        return max(self._recorded_from, self._since)

    @cached_property
    def end(self) -> float:
        """Reads the whole file, so asking for it finds any damage before a replay starts."""
        return max(self.start, deque(self._entries(), maxlen=1)[0].at)

    def __iter__(self) -> Iterator[Event]:
        for entry in self._entries():
            if isinstance(entry, _Ended):
                continue
            if entry.at >= self._since:
                yield entry
            elif isinstance(entry, Outage | Restored):  # an outage may reach into the range
                yield type(entry)(self._since)

    def _lines(self) -> Generator[tuple[int, str], None, None]:
        return ((number, line) for number, line in enumerate(lines_of(self._path), 1) if not line.isspace())

    def _read_header(self, lines: Iterator[tuple[int, str]]) -> float:
        number, line = next(lines, (1, ""))
        try:
            header = msgspec.json.decode(line, type=_Header)
        except (msgspec.DecodeError, RecursionError):
            cause = "it does not start with a tape's header" if line else "the file is empty"
            raise BadTape(self._path, f"not a tape: {cause}", number) from None
        if header.version != VERSION:
            cause = f"the tape has version {header.version}, and this release reads version {VERSION}"
            raise BadTape(self._path, cause, number)
        return header.start

    def _entries(self) -> Iterator[Event | _Ended]:
        """Every entry up to `until`. The last is always an end mark."""
        lines = self._lines()
        latest, number, ended = self._read_header(lines), 1, False
        for number, line in lines:
            entry = self._decode(line, number, latest)
            if ended:
                raise BadTape(self._path, "the tape goes on after its end mark", number)
            if entry.at < latest:
                raise BadTape(self._path, f"time runs backwards, from {latest} to {entry.at}", number)
            if entry.at > self._until:
                yield _Ended(self._until)
                return
            latest, ended = entry.at, isinstance(entry, _Ended)
            yield entry
        if not ended:
            raise self._truncated(number, latest)

    def _decode(self, line: str, number: int, latest: float) -> Event | _Ended:
        try:
            entry: Event | _Ended = _decode_line(line)
        except (msgspec.DecodeError, RecursionError) as error:
            if not line.endswith("\n"):
                raise self._truncated(number, latest) from None
            raise BadTape(self._path, f"not an event: {error}", number) from None
        return entry

    def _truncated(self, number: int, latest: float) -> BadTape:
        cause = f"the file is truncated: it has no end mark (it can be read until any time before {latest})"
        return BadTape(self._path, cause, number)
