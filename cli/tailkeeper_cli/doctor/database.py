"""A shared database: whether it answers, and keeps what it has confirmed."""

import asyncio
import shutil

from tailkeeper.cluster.joining import require_one_store
from tailkeeper.cluster.settings import ClusterSettings
from tailkeeper.operations import pg_tools
from tailkeeper.operations.folder import Folder
from tailkeeper.operations.watch import GB
from tailkeeper_cli.doctor.findings import Findings, fail, ok, warn

_NAME = "database"


async def check(folder: Folder) -> Findings:
    require_one_store(folder, url := ClusterSettings.load().database_url.get_secret_value())
    if not url:
        yield ok(_NAME, "SQLite, for one keeper")
        return
    server = await asyncio.to_thread(pg_tools.survey, url)
    if server.is_standby:
        yield fail(_NAME, "this PostgreSQL server is a standby", "Name the primary.")
    elif not server.syncs:
        yield fail(_NAME, "a power cut could lose trades that were sent", "Turn on PostgreSQL's fsync.")
    else:
        yield ok(
            _NAME, f"PostgreSQL {server.version}, {server.size / GB:.2f} GB, on a disk that we do not watch"
        )
    if server.has_lagging_standby:
        detail = "a standby is not waited for, so promoting it could lose trades that were sent"
        yield warn(_NAME, detail, "Set synchronous_standby_names, or treat a promotion as a restore.")
    if not shutil.which("pg_dump"):
        yield warn("backup", "pg_dump is not installed", "Install PostgreSQL's client programs.")
