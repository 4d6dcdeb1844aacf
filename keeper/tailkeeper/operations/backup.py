"""A copy of what a running keeper has stored, and putting it back. It holds no wallet's key in the clear."""

import hashlib
import shutil
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

import msgspec

from tailkeeper.cluster import roll
from tailkeeper.cluster.joining import require_one_store
from tailkeeper.keystore import Keystore
from tailkeeper.keystore.keystore import FOLDER as KEYSTORE
from tailkeeper.operations import pg_tools
from tailkeeper.operations.folder import Folder, explained, sync, write_once, write_over
from tailkeeper.trading.switches import SELL_ONLY_FILE
from tailkeeper_sdk.errors import BadInput

VERSION = 1
_MANIFEST = "backup.json"
_DUMP = "keeper.pgdump"


class Manifest(msgspec.Struct):
    version: int
    time: float = 0
    files: dict[str, str] = {}
    """The SHA-256 of each."""


def back_up(folder: Folder, keystore: Keystore, target: Path, database_url: str = "") -> Manifest:
    """`target` appears whole or not at all."""
    require_one_store(folder, database_url)
    with explained():
        if target.exists():
            raise BadInput(f"{target} already exists: name a new folder")
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".draft-") as scratch:
            draft, began = Folder(Path(scratch, "backup")), time.time()
            draft.data.mkdir(mode=0o700)
            # The database first: every wallet and file that it names was written before it named them.
            if database_url:
                pg_tools.dump(database_url, draft.data / _DUMP)
                sync(draft.data / _DUMP)
            else:
                _copy_sqlite(folder.database, draft.database)
            keystore.back_up(draft.data / KEYSTORE)
            for path in (folder.cluster, folder.binary, *folder.archive.glob("*/*.gz")):
                if path.exists():
                    write_once(draft.data / path.relative_to(folder.data), path.read_bytes())
            files = sorted(path for path in draft.data.rglob("*") if path.is_file())
            manifest = Manifest(VERSION, began, {str(p.relative_to(draft.data)): _hash(p) for p in files})
            write_once(draft.data / _MANIFEST, msgspec.json.encode(manifest))
            draft.data.rename(target)
        sync(target.parent)
    return manifest


def restore(source: Path, folder: Folder, database_url: str = "") -> Manifest:
    """Keeps every wallet that is in the folder, since it may be newer than the backup."""
    with explained():
        manifest = _checked(source)
        if (_DUMP in manifest.files) != bool(database_url):
            kind, mend = ("SQLite", "unset") if database_url else ("PostgreSQL", "set")
            raise BadInput(f"{source} is a backup of {kind}: {mend} TAILKEEPER_DATABASE_URL")
        require_one_store(folder, database_url)
        if roll.running(folder):
            raise BadInput(f"keepers are running on {folder.data}: stop them all first")
        pg_tools.require_empty(database_url) if database_url else _require_no_sqlite(folder)
        copy = Folder(source)
        if copy.cluster.exists():
            folder.require_cluster(copy.cluster.read_text().strip())
        # The day's limits, and positions opened since, are not in the backup.
        write_once(folder.data / SELL_ONLY_FILE, b"")
        for name in manifest.files.keys() - {copy.database.name, _DUMP}:
            write = write_once if name.startswith(KEYSTORE) else write_over
            write(folder.data / name, (source / name).read_bytes())
        if database_url:
            folder.keepers.mkdir(mode=0o700, exist_ok=True)
            pg_tools.load(database_url, source / _DUMP)
        else:
            draft = folder.data / ".draft-database"
            shutil.copy(copy.database, draft)
            sync(draft)
            draft.replace(folder.database)
        sync(folder.data)
    return manifest


def _require_no_sqlite(folder: Folder) -> None:
    # SQLite would apply a log that was left behind to the restored file.
    if there := [name for end in ("", "-wal", "-shm") if Path(name := f"{folder.database}{end}").exists()]:
        raise BadInput(f"stop the keeper, and move these out of the way first: {', '.join(there)}")


def _checked(source: Path) -> Manifest:
    try:
        manifest = msgspec.json.decode((source / _MANIFEST).read_bytes(), type=Manifest)
    except (FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
        raise BadInput(f"{source} is not a whole backup: its {_MANIFEST} is missing or damaged") from None
    if manifest.version > VERSION:
        raise BadInput(f"{source} was written by a newer Tailkeeper: upgrade it")
    present = {str(path.relative_to(source)): path for path in source.rglob("*") if path.is_file()}
    for name, digest in manifest.files.items():
        if name not in present or _hash(present[name]) != digest:
            raise BadInput(f"{source / name} is damaged or missing, so nothing was restored")
    return manifest


def _copy_sqlite(path: Path, copy: Path) -> None:
    """One snapshot, read while the keeper goes on writing."""
    copy.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as live:
            live.execute("VACUUM INTO ?", [str(copy)])
    except sqlite3.Error as error:
        raise BadInput(f"{path} could not be copied: {error}") from None
    sync(copy)


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
