"""The keystore's files: versioned JSON that only its owner reads, replaced whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

from tailkeeper_sdk.errors import BadInput

VERSION = 1


class KeystoreError(BadInput):
    """Nothing was signed, and no key was lost."""


class Versioned(msgspec.Struct, kw_only=True, frozen=True):
    version: int


class Header(Versioned, frozen=True):
    salt: bytes
    keyring: str
    """The keys that seal the wallets, themselves sealed by the operator's key."""


class SealedWallet(Versioned, frozen=True):
    sealed: str
    """The mint, then the key pair, so that a file cannot stand in for another coin's."""


T = TypeVar("T", bound=Versioned)


def damaged(path: Path) -> KeystoreError:
    return KeystoreError(f"{path} is damaged or missing: put it back from a backup")


@contextmanager
def explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise KeystoreError(f"cannot use {error.filename or folder}: {error.strerror}") from None


def read(path: Path, shape: type[T]) -> T:
    if not path.is_file():
        raise damaged(path)
    if path.stat().st_mode & 0o077:
        raise KeystoreError(f"other users may read {path}: run chmod 600 on the keystore's files")
    raw = path.read_bytes()
    try:
        if msgspec.json.decode(raw, type=Versioned).version > VERSION:
            raise KeystoreError(f"{path} was written by a newer Tailkeeper: upgrade it")
        return msgspec.json.decode(raw, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise damaged(path) from None


def write(path: Path, value: Versioned) -> None:
    """On disk when it returns, because SOL may be sent to a wallet as soon as its address is known."""
    draft = path.with_suffix(".draft")
    with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(msgspec.json.encode(value))
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
