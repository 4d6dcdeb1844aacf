"""This machine: its keys, its disk and its sandbox."""

import asyncio
import shutil
import time

from tailkeeper.keystore import Keystore, KeystoreSettings
from tailkeeper.keystore.keystore import FOLDER as KEYSTORE
from tailkeeper.operations.folder import Folder
from tailkeeper.operations.retention import DAY_S
from tailkeeper.operations.settings import OperatorSettings
from tailkeeper.operations.watch import GB
from tailkeeper_cli.doctor.findings import Findings, fail, ok, warn
from tailkeeper_sdk.errors import TailkeeperError
from tailkeeper_sdk.toolchain.sandbox import require_sandbox

_LEAST_DAYS = 30


async def keys(folder: Folder, *, mainnet: bool) -> Findings:
    folder.key(folder.agent), folder.key(folder.fee_payer)
    settings = KeystoreSettings.load()
    if mainnet and not settings.keystore_key:
        yield fail("keys", "the agent wallets have no key", "Set TAILKEEPER_KEYSTORE_KEY.")
    else:
        if (folder.data / KEYSTORE).exists():
            Keystore.existing(folder.data, settings)
        yield ok("keys", "the keeper's keys open")
    if folder.settings.exists() and folder.settings.stat().st_mode & 0o077:
        yield warn("keys", f"other users may read {folder.settings}", "Run chmod 600 on it.")
    if mainnet and (folder.admin.exists() or folder.upgrade.exists()):
        yield warn("keys", "the admin or upgrade key is on this machine", f"Move {folder.offline} off it.")


async def disk(folder: Folder) -> Findings:
    free, days = shutil.disk_usage(folder.data).free, await asyncio.to_thread(days_left, folder)
    detail = f"{free / GB:.1f} GB is free, " + (
        "and the keeper has not run long enough to tell for how long"
        if days is None
        else f"which lasts {days:,.0f} days at the rate so far"
    )
    if free < OperatorSettings.load().low_disk_gb * GB or (days is not None and days < _LEAST_DAYS):
        yield warn(
            "disk", detail, "Add space, or lower TAILKEEPER_ARCHIVE_DAYS and TAILKEEPER_KEEP_CALLS_DAYS."
        )
    else:
        yield ok("disk", detail)


def days_left(folder: Folder) -> float | None:
    """By the growth since the folder joined its cluster. It errs short, since retention slows growth."""
    if not folder.cluster.exists() or (age := time.time() - folder.cluster.stat().st_mtime) < 3600:
        return None
    used = sum(path.stat().st_size for path in folder.data.rglob("[!.]*") if path.is_file())
    return shutil.disk_usage(folder.data).free / used * age / DAY_S


async def sandbox() -> Findings:
    try:
        await asyncio.to_thread(require_sandbox)
    except TailkeeperError as error:
        yield warn("workshop", f"submissions cannot be built: {error}", "Install bubblewrap, and let it run.")
    else:
        yield ok("workshop", "the sandbox for builds works")
