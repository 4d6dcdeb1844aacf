"""Old decision records, in compressed files. Readers see one log, wherever its records are."""

import asyncio
import gzip
import hashlib
from pathlib import Path

import msgspec
from sqlalchemy import Connection

from tailkeeper.alerts import Alert, alert
from tailkeeper.operations.folder import write_over
from tailkeeper.store import archived, decisions
from tailkeeper.store.archived import Part
from tailkeeper.store.database import Database
from tailkeeper_sdk.decisions.record import Entry, Status
from tailkeeper_sdk.errors import TailkeeperError
from tailkeeper_sdk.replies.paging import Page

RECORDS_A_FILE = 1000
# A search for a rare status ends its page early, rather than unpack a year of files for one visitor.
_FILES_A_PAGE = 3
_decode = msgspec.json.Decoder(Entry).decode_lines


class ArchiveDamaged(TailkeeperError):
    """Nothing is served in its place, since a log with a hole would look forged."""


def file_of(folder: Path, part: Part) -> Path:
    return folder / part.mint / f"{part.start:012}.jsonl.gz"


def unpack(folder: Path, part: Part) -> bytes:
    try:
        packed = file_of(folder, part).read_bytes()
        if hashlib.sha256(lines := gzip.decompress(packed)).hexdigest() == part.sha256:
            return lines
    except Exception:  # gzip has three kinds of error, with no base in common
        pass
    raise ArchiveDamaged(f"the archived records {part.start} to {part.stop - 1} are damaged or missing")


class Archive:
    def __init__(self, database: Database, folder: Path, records_a_file: int = RECORDS_A_FILE) -> None:
        self._database = database
        self._folder = folder
        self._records_a_file = records_a_file

    async def lines(self, mint: str, start: int, count: int) -> bytes:
        """Records `start` onward as `decisions.jsonl` has them; fewer than `count` only at the end."""
        stop = start + count

        def read(connection: Connection) -> tuple[list[Part], bytes]:
            parts = archived.within(connection, mint, start, stop)
            live = parts[-1].stop if parts else start
            return parts, decisions.lines(connection, mint, live, stop - live)

        parts, live = await self._database.read(read)
        old = []
        for part in parts:
            lines = (await self._unpack(part)).splitlines(keepends=True)
            old += lines[max(start - part.start, 0) : stop - part.start]
        return b"".join([*old, live])

    async def newest(
        self, mint: str, *, status: Status | None = None, cursor: int | None = None, limit: int = 50
    ) -> Page[Entry]:
        def read(connection: Connection) -> tuple[list[Part], Page[Entry]]:
            parts = archived.before(connection, mint, cursor, _FILES_A_PAGE)
            since = parts[0].stop if parts else 0
            return parts, decisions.newest(
                connection, mint, status=status, cursor=cursor, limit=limit, since=since
            )

        parts, live = await self._database.read(read)
        if live.next or not parts:
            return live
        found = live.items
        for part in parts:
            found += [
                entry
                for entry in reversed(_decode(await self._unpack(part)))
                if status in (None, entry.status) and (cursor is None or entry.record.index < cursor)
            ]
            if len(found) > limit:
                return Page(found[:limit], str(found[limit - 1].record.index))
        return Page(found, str(parts[-1].start) if parts[-1].start else None)

    async def move(self, mint: str, before: float) -> None:
        """Each file is on disk before its records leave the database, so stopping anywhere loses nothing."""
        size = self._records_a_file
        while due := await self._database.read(archived.next_due, mint, size, before):
            start, lines = due
            part = Part(mint, start, start + size, hashlib.sha256(lines).hexdigest())
            await asyncio.to_thread(self._pack, part, lines)
            await self._database.write(archived.add, part)

    def _pack(self, part: Part, lines: bytes) -> None:
        write_over(file_of(self._folder, part), gzip.compress(lines, compresslevel=6, mtime=0))

    async def _unpack(self, part: Part) -> bytes:
        try:
            return await asyncio.to_thread(unpack, self._folder, part)
        except ArchiveDamaged as error:
            alert(Alert.ARCHIVE, part.mint, f"{error}: put {file_of(self._folder, part)} back from a backup")
            raise
