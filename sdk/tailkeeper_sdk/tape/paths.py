"""A folder of price paths: launches.csv, and ticks_N.csv files that are ordered by mint, not by time.

The ticks go into a temporary database, one packed row for each path. Playing merges the paths that
are open at that moment, so memory follows the number of live coins and not the length of the tape.
"""

import heapq
import math
import re
import sqlite3
from array import array
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from tailkeeper_sdk.pump.maths import INITIAL_VIRTUAL_SOL, INITIAL_VIRTUAL_TOKENS, SUPPLY, UNSOLD_TOKENS
from tailkeeper_sdk.tape.base import BadTape, Tape
from tailkeeper_sdk.tape.events import Event, Graduated, Launched, Priced
from tailkeeper_sdk.tape.table import Table

TICKS_NAME = re.compile(r"ticks_\w+\.csv(\.gz)?")

# The columns that are known when a path starts. The others describe its future, and are never read.
_LAUNCH_COLUMNS = ("mint", "trigger_ms", "ageAtTriggerSec", "entryMarketCapSol", "entryMarketCapUsd")
_PEAK_COLUMN = "preEntryMaxMcUsd"
_CAPS = (1e-3, 1e12)

_PRODUCT = INITIAL_VIRTUAL_SOL * INITIAL_VIRTUAL_TOKENS
_SOL_SQUARED_PER_CAP = _PRODUCT / SUPPLY
# A curve completes at 410.9 SOL. The files hold dollars, at a rate that drifts a little along a path.
_GRADUATION_CAP = 410e9

_SCHEMA = """
CREATE TABLE launches (mint TEXT PRIMARY KEY, trigger, created, cap, lamports_per_usd, peak) WITHOUT ROWID;
CREATE TABLE runs (mint TEXT, first, last, ticks BLOB);
"""
_PATHS = """
CREATE TABLE paths AS
    SELECT max(min(first), trigger) AS start, max(max(last), trigger) AS last, launches.*
    FROM runs JOIN launches USING (mint) WHERE created IS NOT NULL GROUP BY mint;
CREATE INDEX paths_by_start ON paths (start, mint);
"""


class PathsTape(Tape):
    def __init__(self, path: Path, since: float | None, until: float | None) -> None:
        super().__init__(since, until)
        launches, ticks = _files(path)
        self._db = sqlite3.connect("", check_same_thread=False)  # "" is a file that deletes itself
        try:
            self._db.executescript(_SCHEMA)
            for file in ticks:
                self._db.executemany("INSERT INTO runs VALUES (?, ?, ?, ?)", _runs(file))
            self._load_launches(launches)
            self._start, self._end = self._span(path)
        except BaseException:
            self._db.close()
            raise

    @property
    def start(self) -> float:
        return self._start

    @property
    def end(self) -> float:
        return self._end

    def close(self) -> None:
        self._db.close()

    def __iter__(self) -> Iterator[Event]:
        playing: list[tuple[float, int, Event, Iterator[Event]]] = []
        paths = self._db.execute(
            "SELECT start, mint, created, cap, lamports_per_usd, peak FROM paths"
            " WHERE start BETWEEN ? AND ? ORDER BY start, mint",
            (self._since, self._until),
        )
        for order, (start, *launch) in enumerate(paths):
            yield from _drain(playing, start)
            events = self._path(start, *launch)
            heapq.heappush(playing, (start, order, next(events), events))
        yield from _drain(playing, self._until)

    def _path(
        self, start: float, mint: str, created: float, cap: float, lamports_per_usd: float, peak: int | None
    ) -> Iterator[Event]:
        yield Launched(start, mint, created, mayhem=False, peak_cap=peak)
        packed = array("d")
        for (run,) in self._db.execute("SELECT ticks FROM runs WHERE mint = ? ORDER BY rowid", (mint,)):
            packed.frombytes(run)
        ticks = sorted(zip(packed[::2], packed[1::2], strict=True), key=itemgetter(0))
        # The first tick is a timer's line with a stale price. The path opens at the entry price instead.
        ticks[0] = (start, cap / lamports_per_usd)
        for at, usd in ticks:
            at, cap = max(at, start), usd * lamports_per_usd
            if cap >= _GRADUATION_CAP:
                yield Graduated(at, mint)
                return
            virtual_sol = max(INITIAL_VIRTUAL_SOL, round(math.sqrt(cap * _SOL_SQUARED_PER_CAP)))
            virtual_tokens = _PRODUCT // virtual_sol
            yield Priced(at, mint, virtual_sol, virtual_tokens, virtual_tokens - UNSOLD_TOKENS)

    def _load_launches(self, file: Path) -> None:
        table = Table(file, (*_LAUNCH_COLUMNS, _PEAK_COLUMN))
        with_ticks = "SELECT 1 FROM runs WHERE mint = ?"
        self._db.execute("CREATE INDEX runs_by_mint ON runs (mint)")
        for row in table:
            mint, *cells = (cell.strip() for cell in row)
            if not self._db.execute(with_ticks, (mint,)).fetchone():
                continue  # another batch's
            reason = _unusable(mint, *cells[:4])
            launch = (None,) * 5 if reason else _launch(table, *cells)
            try:
                self._db.execute("INSERT INTO launches VALUES (?, ?, ?, ?, ?, ?)", (mint, *launch))
            except sqlite3.IntegrityError:
                raise table.fault(f"the mint {mint[:44]!r} is listed twice") from None
            if reason:
                self.skipped[reason] += 1
        unlisted = "SELECT count(DISTINCT mint) FROM runs WHERE mint NOT IN (SELECT mint FROM launches)"
        if count := self._db.execute(unlisted).fetchone()[0]:
            self.skipped["not in the launches file"] = count
        self._db.executescript(_PATHS)

    def _span(self, path: Path) -> tuple[float, float]:
        query = "SELECT min(start), max(last) FROM paths WHERE start BETWEEN ? AND ?"
        start, last = self._db.execute(query, (self._since, self._until)).fetchone()
        if start is None:
            raise BadTape(path, "holds no usable launch in the time asked for")
        return start, min(last, self._until)


def _files(path: Path) -> tuple[Path, list[Path]]:
    folder = path if path.is_dir() else path.parent
    ticks = sorted(file for file in folder.iterdir() if TICKS_NAME.fullmatch(file.name))
    launches = [file for name in ("launches.csv", "launches.csv.gz") if (file := folder / name).exists()]
    if not (launches and ticks):
        raise BadTape(folder, "not a tape: it needs launches.csv and a ticks_N.csv, each plain or .gz")
    ticks = ticks if path.is_dir() else [path]
    for file in (*launches, *ticks):
        if file.with_name(f"{file.name}.gz") in (*launches, *ticks):
            raise BadTape(file, "is there both plain and as .gz: keep one of the two")
    return launches[0], ticks


def _runs(file: Path) -> Iterator[tuple[str, float, float, bytes]]:
    """Each run of rows with one mint: its first and last time, and its (time, dollars) pairs packed."""
    table = Table(file, ("mint", "t_ms", "mcap_usd"))
    low, high = _CAPS
    for mint, rows in groupby(table, key=itemgetter(0)):
        ticks = array("d")
        for _, time, usd in rows:
            ticks.append(table.time("t_ms", time))
            ticks.append(table.number("mcap_usd", usd, low, high))
        times = ticks[::2]
        yield mint.strip(), min(times), max(times), ticks.tobytes()


def _unusable(mint: str, trigger: str, age: str, cap_sol: str, cap_usd: str) -> str | None:
    if mint.endswith("bonk"):
        return "another launchpad"
    if not (trigger and cap_sol and cap_usd):
        return "no summary"
    return None if age else "no age"


def _launch(
    table: Table, trigger_ms: str, age: str, cap_sol: str, cap_usd: str, peak_usd: str
) -> tuple[float | None, ...]:
    trigger = table.time("trigger_ms", trigger_ms)
    created = trigger - table.number("ageAtTriggerSec", age, 0, 1e9)
    cap = table.number("entryMarketCapSol", cap_sol, *_CAPS) * 1e9
    lamports_per_usd = cap / table.number("entryMarketCapUsd", cap_usd, *_CAPS)
    peak = round(table.number(_PEAK_COLUMN, peak_usd, 0, 1e9) * lamports_per_usd) if peak_usd else None
    return trigger, created, cap, lamports_per_usd, peak


def _drain(playing: list[tuple[float, int, Event, Iterator[Event]]], until: float) -> Iterator[Event]:
    while playing and playing[0][0] <= until:
        _, order, event, events = playing[0]
        yield event
        if following := next(events, None):
            heapq.heapreplace(playing, (following.at, order, following, events))
        else:
            heapq.heappop(playing)
