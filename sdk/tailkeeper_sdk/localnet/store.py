"""The data folder: one SQLite file with the accounts, the history and the market's position.

Nothing is durable until `commit`, which ends a slot. So a killed chain comes back at a slot's end.
"""

import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import filelock
from msgspec import msgpack
from solders.pubkey import Pubkey

from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.localnet.records import Block, Landed, Outcome, Status, Stored

T = TypeVar("T")

_VERSION = 1
_SCHEMA = f"""
BEGIN;
CREATE TABLE notes (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE accounts (address BLOB UNIQUE, lamports BLOB, data, owner, executable, mint, holder);
CREATE INDEX accounts_by_owner ON accounts (owner, mint);
CREATE INDEX accounts_by_holder ON accounts (holder) WHERE holder IS NOT NULL;
CREATE TABLE blocks (slot INTEGER PRIMARY KEY, height, time);
CREATE TABLE transactions (id INTEGER PRIMARY KEY, signature BLOB UNIQUE, slot INTEGER, err, outcome);
CREATE TABLE addresses (id INTEGER PRIMARY KEY, address BLOB UNIQUE);
CREATE TABLE mentions (address INTEGER, id INTEGER, PRIMARY KEY (address, id)) WITHOUT ROWID;
PRAGMA user_version = {_VERSION};
COMMIT;
"""
_STATUS = "SELECT signature, slot, height, time, err FROM transactions JOIN blocks USING (slot)"
_NEWEST = 2**63 - 1


@contextmanager
def open_store(folder: Path) -> Iterator["Store"]:
    lock = filelock.FileLock(folder / "chain.lock", blocking=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise BadInput(f"another local chain is running on {folder}") from None
    except OSError as error:
        raise BadInput(f"cannot keep the chain in {folder}: {error.strerror}") from None
    try:
        with closing(sqlite3.connect(folder / "chain.sqlite")) as db:
            _prepare(db, folder)
            yield Store(db)
    finally:
        lock.release()


def _prepare(db: sqlite3.Connection, folder: Path) -> None:
    try:
        (version,) = db.execute("PRAGMA user_version").fetchone()
    except sqlite3.DatabaseError as error:
        raise BadInput(f"the chain in {folder} cannot be read: {error}") from None
    if version > _VERSION:
        raise BadInput(f"the chain in {folder} was written by a newer Tailkeeper")
    db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -32768;")
    if not version:
        db.executescript(_SCHEMA)


def _stored(lamports: bytes, data: bytes, owner: bytes, executable: int) -> Stored:
    return Stored(int.from_bytes(lamports), data, Pubkey(owner), bool(executable))


def _status(signature: bytes, slot: int, height: int, time: int, err: bytes) -> Status:
    return Status(signature, Block(slot, height, time), msgpack.decode(err))


class Store:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def note(self, name: str, value: object) -> None:
        self._db.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", (name, msgpack.encode(value)))

    def notes(self, pattern: str, shape: type[T]) -> dict[str, T]:
        rows = self._db.execute("SELECT name, value FROM notes WHERE name GLOB ?", (pattern,))
        return {name: msgpack.decode(value, type=shape) for name, value in rows}

    def account(self, address: Pubkey) -> Stored | None:
        query = "SELECT lamports, data, owner, executable FROM accounts WHERE address = ?"
        row = self._db.execute(query, (bytes(address),)).fetchone()
        return _stored(*row) if row else None

    def owned_by(
        self, owner: Pubkey, *, mint: bytes | None = None, holder: bytes | None = None
    ) -> dict[Pubkey, Stored]:
        """`mint` and `holder` narrow a token program's accounts, by an index."""
        query = "SELECT address, lamports, data, owner, executable FROM accounts"
        query += " INDEXED BY accounts_by_holder WHERE holder = :holder AND" if holder else " WHERE"
        query += " owner = :owner AND mint = :mint" if mint else " owner = :owner"
        rows = self._db.execute(query, {"owner": bytes(owner), "mint": mint, "holder": holder})
        return {Pubkey(address): _stored(*account) for address, *account in rows}

    def put_accounts(self, accounts: Mapping[Pubkey, Stored | None]) -> None:
        for address, account in accounts.items():
            if account is None:
                self._db.execute("DELETE FROM accounts WHERE address = ?", (bytes(address),))
                continue
            mint, holder = (account.data[:32], account.data[32:64]) if account.holds_tokens else (None, None)
            # SQLite's integers are signed, and a balance is not.
            row = (
                bytes(address),
                account.lamports.to_bytes(8),
                account.data,
                bytes(account.owner),
                account.executable,
                mint,
                holder,
            )
            # Most writes change no indexed column, and leaving those alone spares the indexes' pages.
            if not self._db.execute(
                "UPDATE accounts SET lamports = ?2, data = ?3, executable = ?5"
                " WHERE address = ?1 AND +owner = ?4 AND +mint IS ?6 AND +holder IS ?7",
                row,
            ).rowcount:
                self._db.execute("INSERT OR REPLACE INTO accounts VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def add(self, slot: int, landed: Landed) -> None:
        outcome = zlib.compress(msgpack.encode(landed.outcome), 1)
        row = (landed.signature, slot, msgpack.encode(landed.outcome.err), outcome)
        number = self._db.execute("INSERT INTO transactions VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
        keys = [(bytes(key),) for key in landed.keys]
        self._db.executemany("INSERT OR IGNORE INTO addresses VALUES (NULL, ?)", keys)
        self._db.executemany(
            "INSERT INTO mentions SELECT id, ? FROM addresses WHERE address = ?", [(number, *k) for k in keys]
        )

    def commit(self, block: Block) -> None:
        self._db.execute("INSERT INTO blocks VALUES (?, ?, ?)", block)
        self._db.commit()

    def block(self, slot: int = _NEWEST) -> Block | None:
        """The newest one at or before `slot`."""
        query = "SELECT * FROM blocks WHERE slot <= ? ORDER BY slot DESC LIMIT 1"
        row = self._db.execute(query, (slot,)).fetchone()
        return Block(*row) if row else None

    def first_slot(self) -> int:
        return int(self._db.execute("SELECT min(slot) FROM blocks").fetchone()[0])

    def has(self, signature: bytes) -> bool:
        return self._number(signature) is not None

    def _number(self, signature: bytes | None) -> Any:
        row = self._db.execute("SELECT id FROM transactions WHERE signature = ?", (signature,)).fetchone()
        return row[0] if row else None

    def status(self, signature: bytes) -> Status | None:
        row = self._db.execute(f"{_STATUS} WHERE signature = ?", (signature,)).fetchone()
        return _status(*row) if row else None

    def outcome(self, signature: bytes) -> Outcome:
        query = "SELECT outcome FROM transactions WHERE signature = ?"
        (packed,) = self._db.execute(query, (signature,)).fetchone()
        return msgpack.decode(zlib.decompress(packed), type=Outcome)

    def mentioning(self, address: Pubkey, before: bytes | None, until: bytes | None) -> Iterator[Status]:
        """Newest first, between the two. Nothing is before an unknown signature."""
        rows = self._db.execute(
            f"{_STATUS} JOIN mentions USING (id) WHERE address = (SELECT id FROM addresses WHERE address = ?)"
            " AND mentions.id < ? AND mentions.id > ? ORDER BY mentions.id DESC",
            (bytes(address), self._number(before) if before else _NEWEST, self._number(until) or 0),
        )
        return (_status(*row) for row in rows)

    def forget(self, *, slot: int, height: int) -> None:
        """Drops the history that is under both."""
        query = "SELECT slot FROM blocks WHERE slot >= ? OR height >= ? ORDER BY slot LIMIT 1"
        (first,) = self._db.execute(query, (slot, height)).fetchone()
        query = "SELECT id FROM transactions WHERE slot >= ? ORDER BY id LIMIT 1"
        (kept,) = self._db.execute(query, (first,)).fetchone() or (_NEWEST,)
        self._db.execute("DELETE FROM mentions WHERE id < ?", (kept,))
        self._db.execute("DELETE FROM transactions WHERE id < ?", (kept,))
        self._db.execute("DELETE FROM blocks WHERE slot < ?", (first,))
