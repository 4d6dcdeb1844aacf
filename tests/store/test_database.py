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


async def test_the_migrations_build_exactly_the_tables_that_the_code_declares(either):
    for module in iter_modules(store.__path__):
        import_module(f"{store.__name__}.{module.name}")
    assert await either.read(lambda c: compare_metadata(MigrationContext.configure(c), metadata)) == []


async def test_a_failing_write_leaves_nothing_and_spoils_no_write_that_shared_its_commit(either):
    def add_with_event(connection, mint):
        events.publish(connection, "desk", mint, 1.0, {})
        coins.add(connection, coin(mint))

    results = await asyncio.gather(*(either.write(add_with_event, m) for m in "abac"), return_exceptions=True)
    assert [isinstance(result, IntegrityError) for result in results] == [False, False, True, False]
    assert [event.mint for event in await either.read(events.after, 0, 10)] == list("abc")


async def test_a_read_sees_one_snapshot(either):
    loop = asyncio.get_running_loop()

    def count_twice(connection):
        before = coins.count(connection)
        asyncio.run_coroutine_threadsafe(either.write(coins.add, coin("a")), loop).result()
        return before, coins.count(connection)

    assert (await either.read(count_twice), await either.read(coins.count)) == ((0, 0), 1)


async def test_text_with_a_nul_is_stored_and_searched_for(either):
    await either.write(coins.add, coin("a\0b"))
    assert (await either.read(coins.get, "a\0b")).mint in ("a\0b", "a\ufffdb")
    assert await either.read(coins.get, "a") is None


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


async def test_pages_cover_every_row_once(either):
    for mint in "abcd":
        await either.write(coins.add, coin(mint))
    first = await either.read(coins.newest, limit=2)
    second = await either.read(coins.newest, cursor=int(first.next), limit=2)
    assert [item.mint for item in first.items + second.items] == list("dcba")
    assert second.next is None


async def test_pruning_never_frees_an_events_id(either):
    for _ in range(3):
        await either.write(events.publish, "desk", None, 1.0, {})
    await either.write(events.prune, 0)
    await either.write(events.publish, "desk", None, 1.0, {})
    assert await either.read(events.kept) == range(4, 5)
