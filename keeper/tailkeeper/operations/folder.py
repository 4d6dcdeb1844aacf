"""An operator's two folders: the keeper's data, and the keys that a running keeper never needs."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from solders.keypair import Keypair

from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.keys import read_keypair


class Folder:
    def __init__(self, data: Path, offline: Path | None = None) -> None:
        self.data = data
        self.settings = data / "settings.env"
        self.database = data / "keeper.db"
        self.keepers = data / "keepers"
        self.archive = data / "archive"
        self.binary = data / "companion.so"
        self.cluster = data / "cluster"
        self.keys = data / "keys"
        self.agent = self.keys / "agent.json"
        self.next_agent = self.keys / "next-agent.json"
        self.fee_payer = self.keys / "fee-payer.json"
        self.offline = offline or data / "offline"
        self.admin = self.offline / "admin.json"
        self.upgrade = self.offline / "upgrade.json"
        self.seed = self.offline / "program-seed"

    def read_seed(self) -> str:
        """With the admin key, it gives the program's address."""
        with explained():
            return self.seed.read_text().strip()

    def key(self, path: Path) -> Keypair:
        with explained():
            if not path.exists():
                hint = "name its folder with --offline" if path.parent == self.offline else "put it back"
                raise BadInput(f"there is no {path}: {hint}, or for a new keeper run `tailkeeper init`")
            if path.stat().st_mode & 0o077:
                raise BadInput(f"other users may read {path}: run chmod 600 on it")
        return read_keypair(path)

    def require_cluster(self, genesis: str) -> None:
        """Logs and ledgers of one cluster mean nothing on another, so a folder stays with its first."""
        with explained():
            if self.cluster.exists() and (own := self.cluster.read_text().strip()) != genesis:
                raise BadInput(
                    f"{self.data} belongs to the cluster whose genesis hash is {own}, and the RPC serves"
                    f" {genesis}: correct TAILKEEPER_RPC_URL, or run `tailkeeper init` on a new folder"
                )

    def join_cluster(self, genesis: str) -> None:
        self.require_cluster(genesis)
        write_once(self.cluster, f"{genesis}\n".encode())


def make_key(path: Path) -> Keypair:
    """The key that is there, or else a new one."""
    write_once(path, Keypair().to_json().encode())
    return read_keypair(path)


def write_once(path: Path, content: bytes) -> None:
    """Leaves a file that exists alone."""
    if not path.exists():
        with _draft(path, content) as draft, suppress(FileExistsError):
            os.link(draft, path)


def write_over(path: Path, content: bytes) -> None:
    with _draft(path, content) as draft:
        draft.replace(path)


@contextmanager
def _draft(path: Path, content: bytes) -> Iterator[Path]:
    """A private file beside `path`, to be put in place whole. All of it is on disk afterwards."""
    with explained():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        handle, name = tempfile.mkstemp(dir=path.parent, prefix=".draft-")
        try:
            with os.fdopen(handle, "wb") as file:
                file.write(content)
            sync(Path(name))
            yield Path(name)
        finally:
            Path(name).unlink(missing_ok=True)
        sync(path.parent)
        sync(path.parent.parent)


def sync(path: Path) -> None:
    handle = os.open(path, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(f"cannot use {error.filename or 'the disk'}: {error.strerror or error}") from None
