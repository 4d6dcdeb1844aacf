"""A PostgreSQL database from outside: a look at its server, and backups by pg_dump and pg_restore."""

import os
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from tailkeeper_sdk.errors import BadInput

_SURVEY = """
    SELECT split_part(current_setting('server_version'), ' ', 1), pg_database_size(current_database()),
    pg_is_in_recovery(), current_setting('fsync')::bool,
    current_setting('synchronous_standby_names') = '' AND EXISTS (SELECT FROM pg_stat_replication)
"""


class Survey(NamedTuple):
    version: str
    size: int
    is_standby: bool
    syncs: bool
    has_lagging_standby: bool


def survey(url: str) -> Survey:
    return Survey(*_row(url, _SURVEY))


def dump(url: str, target: Path) -> None:
    target.touch(mode=0o600)
    _run("pg_dump", url, "--format=custom", f"--file={target}")


def require_empty(url: str) -> None:
    if _row(url, "SELECT to_regclass('alembic_version')") != (None,):
        raise BadInput("set TAILKEEPER_DATABASE_URL to a new, empty database first")


def load(url: str, source: Path) -> None:
    _run("pg_restore", url, "--single-transaction", "--no-owner", "--no-privileges", "--", str(source))


def _row(url: str, query: str) -> tuple[Any, ...]:
    try:
        with psycopg.connect(url, connect_timeout=5) as connection:
            return next(iter(connection.execute(query)))
    except psycopg.Error as error:
        cause = str(error).partition("\n")[0]
        raise BadInput(f"the PostgreSQL database cannot be opened: {cause}") from None


def _run(tool: str, url: str, *arguments: str) -> None:
    # Any user of the machine can read a command's arguments.
    parts = {name: str(value) for name, value in conninfo_to_dict(url).items()}
    secret = {"PGPASSWORD": parts.pop("password")} if "password" in parts else {}
    command = [tool, "--no-password", f"--dbname={make_conninfo('', **parts)}", *arguments]
    try:
        done = subprocess.run(command, env=os.environ | secret, capture_output=True, text=True, check=False)
    except FileNotFoundError:
        raise BadInput(f"{tool} is not installed: it comes with PostgreSQL's client programs") from None
    if done.returncode:
        raise BadInput(done.stderr.strip() or f"{tool} failed")
