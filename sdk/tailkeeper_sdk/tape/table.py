"""Reading named columns from a CSV file, with errors that name the line."""

import csv
import math
from collections.abc import Iterator, Sequence
from operator import itemgetter
from pathlib import Path

from tailkeeper_sdk.tape.base import BadTape, lines_of


class Table:
    """Iterates over the wanted cells of each row that is not empty. `line` is the row's line."""

    def __init__(self, path: Path, columns: Sequence[str]) -> None:
        self._path = path
        self._columns = columns
        header = next((line for line in lines_of(path) if line.strip()), "")
        delimiter = max(",;\t", key=header.count)
        self._reader = csv.reader(lines_of(path), delimiter=delimiter, skipinitialspace=True, strict=True)

    @property
    def line(self) -> int:
        return self._reader.line_num

    def __iter__(self) -> Iterator[tuple[str, ...]]:
        try:
            header = next((row for row in self._reader if "".join(row).strip()), [])
            wanted = itemgetter(*self._positions([name.strip().lower() for name in header]))
            width = len(header)
            for row in self._reader:
                if len(row) == width and row[0]:
                    yield wanted(row)
                elif "".join(row).strip():
                    if len(row) != width:
                        cause = "truncated" if len(row) < width else "too long"
                        raise self.fault(f"the row is {cause}: it has {len(row)} fields, not {width}")
                    yield wanted(row)
        except csv.Error as error:
            raise self.fault(f"not CSV: {error}") from None

    def number(self, column: str, cell: str, low: float, high: float) -> float:
        try:
            value = float(cell)
        except ValueError:
            value = math.nan
        if not low <= value <= high:
            raise self.fault(f"{column} is {cell[:40]!r}, not a plain number from {low:g} to {high:g}")
        return value

    def time(self, column: str, cell: str) -> float:
        """Seconds from whole milliseconds. A spreadsheet's 1.76E+12 has lost the time, and is refused."""
        digits = cell.strip().removesuffix(".0")
        if len(digits) != 13 or not digits.isdecimal():
            raise self.fault(f"{column} is {cell[:40]!r}, not the 13 digits of a time in milliseconds")
        return int(digits) / 1000

    def fault(self, cause: str) -> BadTape:
        return BadTape(self._path, cause, max(1, self.line))

    def _positions(self, header: list[str]) -> list[int]:
        if missing := [name for name in self._columns if header.count(name.lower()) != 1]:
            raise self.fault(f"expected a header row that has each of these once: {', '.join(missing)}")
        return [header.index(name.lower()) for name in self._columns]
