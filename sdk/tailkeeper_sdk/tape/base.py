"""What every kind of tape offers, and the one place where tape files become text."""

import gzip
import math
import zlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.tape.events import Event

MAX_LINE = 65_536


class BadTape(BadInput):
    def __init__(self, path: Path, cause: str, line: int | None = None) -> None:
        super().__init__(f"{path}: {cause}" if line is None else f"{path}, line {line}: {cause}")


class Tape(ABC):
    """Events in time order. It can be iterated many times, in memory that does not grow with its length."""

    def __init__(self, since: float | None, until: float | None) -> None:
        self._since = -math.inf if since is None else since
        self._until = math.inf if until is None else until
        self.skipped: Counter[str] = Counter()  # what the file holds that is no event, by reason

    @abstractmethod
    def __iter__(self) -> Iterator[Event]: ...

    @property
    @abstractmethod
    def start(self) -> float: ...

    @property
    @abstractmethod
    def end(self) -> float: ...

    def progress(self, now: float) -> float:
        """How much of the tape lies before `now`, from 0 to 1."""
        return 1.0 if now >= self.end else max(0.0, now - self.start) / (self.end - self.start or 1)

    def close(self) -> None:  # noqa: B027 (only some tapes hold anything open)
        pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def lines_of(path: Path) -> Iterator[str]:
    """The lines of a UTF-8 file, unzipped if its name ends in .gz."""
    opener = gzip.open if path.suffix == ".gz" else open
    number = 1
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            while line := file.readline(MAX_LINE):
                if len(line) == MAX_LINE:
                    raise BadTape(path, f"the line is over {MAX_LINE:,} characters long", number)
                yield line
                number += 1
    except EOFError:
        raise BadTape(path, "the file is truncated: its gzip stream stops here", number) from None
    except (gzip.BadGzipFile, zlib.error):
        raise BadTape(path, "the name ends in .gz, but the file is not gzip or is damaged", number) from None
    except UnicodeDecodeError:
        cause = "not UTF-8 text (save it as UTF-8; a gzip file's name must end in .gz)"
        raise BadTape(path, cause, number) from None
    except OSError as error:
        raise BadTape(path, f"cannot be read: {error.strerror}") from None
