"""A folder of sealed wallets, one file for each coin."""

import os
from base64 import urlsafe_b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt
from filelock import FileLock
from pydantic import SecretStr
from solders.keypair import Keypair
from solders.pubkey import Pubkey

from tailkeeper.keystore import files
from tailkeeper.keystore.files import VERSION, Header, KeystoreError, SealedWallet
from tailkeeper.settings import Settings

FOLDER = "keystore"
SHORTEST_KEY = 16
_HEADER = "keystore.json"
_KEY = "TAILKEEPER_KEYSTORE_KEY"


class KeystoreSettings(Settings):
    keystore_key: SecretStr = SecretStr("")
    """Encrypts the agent wallets: 16 characters or more, and required on mainnet. Keep a copy elsewhere."""


class Keystore:
    def __init__(self, folder: Path, key: str) -> None:
        self.has_key = bool(key.strip())
        self._folder = folder
        with files.explained(folder):
            self._header = files.read(folder / _HEADER, Header)
        try:
            self._keyring = _wrapper(key, self._header.salt).decrypt(self._header.keyring).split()
        except (InvalidToken, ValueError):
            raise KeystoreError(
                f"{_KEY} does not open {folder}: set it to the key that this keystore was made with."
                f" If it is that key, put {_HEADER} back from a backup"
            ) from None

    @classmethod
    def open(cls, data: Path, settings: KeystoreSettings, *, mainnet: bool) -> Self:
        """The keystore in a keeper's data folder, made on first use. Only a test network needs no key."""
        folder, key = data / FOLDER, settings.keystore_key.get_secret_value()
        if mainnet or key:
            _require_long(key, _KEY)
        with files.explained(folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with _locked(folder):
            if not (folder / _HEADER).exists() and not any(folder.glob("*.wallet")):
                files.write(folder / _HEADER, _sealed_header(key, [Fernet.generate_key()]))
        return cls(folder, key)

    @classmethod
    def existing(cls, data: Path, settings: KeystoreSettings) -> Self:
        if not (data / FOLDER).is_dir():
            raise KeystoreError(f"{data} is not a keeper's data folder")
        return cls(data / FOLDER, settings.keystore_key.get_secret_value())

    def address(self, mint: str) -> str:
        """Of this coin's agent wallet, which is made if it has none. The coin need not exist yet."""
        with _locked(self._folder):
            if not self._path(mint).exists():
                self._require_current()
                self._seal(mint, Keypair())
        return str(self.keypair(mint).pubkey())

    def keypair(self, mint: str) -> Keypair:
        path = self._path(mint)
        with files.explained(self._folder):
            try:
                secret = self._cipher().decrypt(files.read(path, SealedWallet).sealed)
            except (InvalidToken, ValueError):
                self._require_current()
                raise files.damaged(path) from None
        if secret[:32] != bytes(Pubkey.from_string(mint)):
            raise files.damaged(path)
        return Keypair.from_bytes(secret[32:])

    def back_up(self, folder: Path) -> int:
        """Copies the wallets, still sealed and each one checked, to a new folder. Returns their number."""
        with _locked(self._folder):
            mints = list(self._wallets())
            folder.mkdir(mode=0o700, parents=True)
            for path in map(self._path, mints):
                files.write(folder / path.name, files.read(path, SealedWallet))
            files.write(folder / _HEADER, self._header)
        return len(mints)

    def change_key(self, key: str) -> int:
        """Seals everything anew. Stopped at any point, it leaves all wallets under one of the two keys."""
        _require_long(key, "the new key")
        with _locked(self._folder):
            wallets, fresh = self._wallets(), Fernet.generate_key()
            self._set_keyring(key, [fresh, *self._keyring])
            for mint, keypair in wallets.items():
                self._seal(mint, keypair)
            self._set_keyring(key, [fresh])
        return len(wallets)

    def _wallets(self) -> dict[str, Keypair]:
        self._require_current()
        return {path.stem: self.keypair(path.stem) for path in sorted(self._folder.glob("[!.]*.wallet"))}

    def _path(self, mint: str) -> Path:
        try:
            return self._folder / f"{Pubkey.from_string(mint)}.wallet"
        except ValueError:
            raise KeystoreError(f"{mint[:60]!r} is not a mint's address") from None

    def _cipher(self) -> MultiFernet:
        return MultiFernet(map(Fernet, self._keyring))

    def _seal(self, mint: str, keypair: Keypair) -> None:
        sealed = self._cipher().encrypt(bytes(Pubkey.from_string(mint)) + bytes(keypair))
        files.write(self._path(mint), SealedWallet(sealed.decode(), version=VERSION))

    def _set_keyring(self, key: str, keyring: list[bytes]) -> None:
        header = _sealed_header(key, keyring)
        files.write(self._folder / _HEADER, header)
        self._header, self._keyring, self.has_key = header, keyring, True

    def _require_current(self) -> None:
        """A wallet sealed with a keyring that has been replaced could never be opened again."""
        if files.read(self._folder / _HEADER, Header) != self._header:
            raise KeystoreError(f"the keystore's key was changed: set {_KEY} to the new one, and restart")


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    with files.explained(folder), FileLock(folder / "lock", mode=0o600):
        yield


def _require_long(key: str, name: str) -> None:
    if len(key.strip()) < SHORTEST_KEY:
        raise KeystoreError(
            f"set {name} to a secret of at least {SHORTEST_KEY} characters: it encrypts the agent wallets"
        )


def _wrapper(key: str, salt: bytes) -> Fernet:
    # Stripped, because a key that is pasted or read from a file often gains a line end.
    derived = Scrypt(salt, length=32, n=2**15, r=8, p=1).derive(os.fsencode(key.strip()))
    return Fernet(urlsafe_b64encode(derived))


def _sealed_header(key: str, keyring: Sequence[bytes]) -> Header:
    salt = os.urandom(16)
    return Header(salt, _wrapper(key, salt).encrypt(b" ".join(keyring)).decode(), version=VERSION)
