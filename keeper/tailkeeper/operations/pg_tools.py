"""Backups of a PostgreSQL database, by its own pg_dump and pg_restore."""

import os
import subprocess
from pathlib import Path

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from tailkeeper_sdk.errors import BadInput


def dump(url: str, target: Path) -> None:
    target.touch(mode=0o600)
    _run("pg_dump", url, "--format=custom", f"--file={target}")


def require_empty(url: str) -> None:
    try:
        with psycopg.connect(url) as connection:
            used = connection.execute("SELECT to_regclass('alembic_version')").fetchone() != (None,)
    except psycopg.Error as error:
        raise BadInput(f"the PostgreSQL database cannot be opened: {error}") from None
    if used:
        raise BadInput("stop the keepers, and set TAILKEEPER_DATABASE_URL to a new, empty database first")


def load(url: str, source: Path) -> None:
    _run("pg_restore", url, "--single-transaction", "--no-owner", "--no-privileges", "--", str(source))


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
