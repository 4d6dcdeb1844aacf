"""Brings a database to this release's schema."""

import time
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.util import CommandError
from sqlalchemy import Connection

from tailkeeper.store import leases
from tailkeeper_sdk.errors import BadInput


def migrate(connection: Connection) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    try:
        command.upgrade(config, "head")
    except CommandError as error:
        raise BadInput(f"the database was written by a newer Tailkeeper; upgrade it ({error})") from None


def migrate_alone(connection: Connection) -> None:
    """Refuses to change the tables under keepers of an earlier release."""
    revision = MigrationContext.configure(connection).get_current_revision
    before = revision()
    migrate(connection)
    if revision() != before and leases.living(connection, leases.time_of(connection, time.time())):
        raise BadInput("keepers of an earlier release are using the database: stop them all, then upgrade")
