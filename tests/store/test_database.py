import asyncio
import sqlite3
from contextlib import closing
from importlib import import_module
from pkgutil import iter_modules

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy.exc import IntegrityError

from tailkeeper import store
from tailkeeper.store import coins, events
from tailkeeper.store.database import Database
from tailkeeper.store.schema import metadata
from tailkeeper_sdk.errors import BadInput


def coin(mint):
    return coins.Coin(mint, "name", "TICK", "dev", 1.0)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a keeper's 100%?.db"


async def test_the_migrations_build_exactly_the_tables_that_the_code_declares(path):
    for module in iter_modules(store.__path__):
        import_module(f"{store.__name__}.{module.name}")
    with Database.open(path) as database:
        assert await database.read(lambda c: compare_metadata(MigrationContext.configure(c), metadata)) == []


async def test_a_failing_write_leaves_nothing_and_spoils_no_write_that_shared_its_commit(path):
    def add_with_event(connection, mint):
        events.publish(connection, "desk", mint, 1.0, {})
        coins.add(connection, coin(mint))

    with Database.open(path) as database:
        writes = (database.write(add_with_event, mint) for mint in "abac")
        results = await asyncio.gather(*writes, return_exceptions=True)
    assert [isinstance(result, IntegrityError) for result in results] == [False, False, True, False]
    with Database.open(path) as database:
        assert [event.mint for event in await database.read(events.after, 0, 10)] == list("abc")


def test_only_its_owner_reads_the_file_and_a_second_keeper_is_refused(path):
    with Database.open(path), pytest.raises(BadInput, match="another keeper"):
        Database.open(path)
    assert path.stat().st_mode & 0o077 == 0


def test_a_foreign_file_is_refused_and_left_as_it_was(path):
    path.write_text("my notes\n" * 100)
    with pytest.raises(BadInput, match="not a database"):
        Database.open(path)
    assert path.read_text() == "my notes\n" * 100


def test_a_newer_database_is_refused(path):
    Database.open(path).close()
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(BadInput, match="newer Tailkeeper"):
        Database.open(path)


async def test_pages_cover_every_row_once():
    with Database.in_memory() as database:
        for mint in "abcd":
            await database.write(coins.add, coin(mint))
        first = await database.read(coins.newest, limit=2)
        second = await database.read(coins.newest, cursor=int(first.next), limit=2)
    assert [item.mint for item in first.items + second.items] == list("dcba")
    assert second.next is None


async def test_pruning_never_frees_an_events_id():
    with Database.in_memory() as database:
        for _ in range(3):
            await database.write(events.publish, "desk", None, 1.0, {})
        await database.write(events.prune, 0)
        await database.write(events.publish, "desk", None, 1.0, {})
        assert await database.read(events.kept) == range(4, 5)
