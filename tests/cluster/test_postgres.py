"""What only a shared server can get wrong."""

import asyncio
import shutil
import threading
from contextlib import aclosing

import psycopg
import pytest
from alembic import command
from sqlalchemy import text

from tailkeeper.cluster import roll
from tailkeeper.cluster.joining import joined, open_database
from tailkeeper.cluster.settings import ClusterSettings
from tailkeeper.keystore import Keystore, KeystoreSettings
from tailkeeper.loops import Loops
from tailkeeper.operations import backup
from tailkeeper.operations.folder import Folder
from tailkeeper.store import coins, events, leases, model_usage
from tailkeeper.store.backend import Unavailable
from tailkeeper.store.database import Database
from tailkeeper.store.postgres import WRITE_LOCK
from tailkeeper_api.stream.hub import Filter, Hub
from tailkeeper_cli.doctor import database as doctor
from tailkeeper_sdk.clock import WallClock
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.replies.coins import Coin
from tests.wire import eventually

EVERYTHING = Filter(None, frozenset({"desk"}))


@pytest.fixture
def two(postgres_url):
    with Database.connect(postgres_url) as one, Database.connect(postgres_url) as other:
        yield one, other


def say(connection, words):
    events.publish(connection, "desk", None, 0, words)


def say_and_fail(connection):
    say(connection, "undone")
    raise ValueError("no")


async def said(database):
    return [event.data.strip('"') for event in await database.read(events.after, 0, 1000)]


async def test_a_later_id_is_never_seen_before_an_earlier_one(two):
    (one, other), begun, finish = two, threading.Event(), threading.Event()

    def slowly(connection):
        say(connection, "first")
        begun.set()
        finish.wait(30)

    slow = asyncio.create_task(one.write(slowly))
    await eventually(begun.is_set)
    quick = asyncio.create_task(other.write(say, "second"))
    waiting = text("SELECT count(*) FROM pg_locks WHERE NOT granted")
    await eventually(lambda: other.read(lambda connection: connection.scalar(waiting)))
    assert await said(other) == []
    finish.set()
    await asyncio.gather(slow, quick)
    assert await said(other) == ["first", "second"]


async def test_a_limit_that_is_checked_in_a_write_holds_across_keepers(two):
    async def spend(database):
        account, budget = model_usage.Account("desks", None, 1), model_usage.Budget(25, 25)
        return sum([await database.write(model_usage.reserve, account, 1, 0, budget) for _ in range(25)])

    assert sum(await asyncio.gather(*map(spend, two))) == 25


async def test_a_keeper_that_freezes_in_the_middle_of_a_batch_holds_nobody_up(two, postgres_url):
    frozen = psycopg.connect(postgres_url)
    frozen.execute(f"SELECT pg_advisory_xact_lock({WRITE_LOCK})")
    # A statement with no sync after it, where the server's own timeouts do not run.
    frozen.pgconn.enter_pipeline_mode()
    frozen.pgconn.send_query_params(b"INSERT INTO events (at, type, data) VALUES (0, 'desk', 'lost')", None)
    frozen.pgconn.send_flush_request()
    frozen.pgconn.flush()
    await asyncio.wait_for(two[0].write(say, "after"), 30)
    frozen.close()
    assert await said(two[0]) == ["after"]


async def test_writes_whose_commit_is_in_doubt_are_not_run_again(two):
    runs = []

    def cut_off(connection):
        runs.append(True)
        connection.execute(text("SELECT pg_terminate_backend(pg_backend_pid())"))

    outcomes = await asyncio.gather(two[0].write(say, "a"), two[0].write(cut_off), return_exceptions=True)
    assert ([type(each) for each in outcomes], runs) == ([Unavailable, Unavailable], [True])
    await two[0].write(say, "b")
    assert await said(two[1]) == ["b"]


async def test_a_stream_hears_another_keeper_across_a_restart(two, postgres):
    hub = Hub(two[0])
    async with Loops(WallClock()) as loops:
        loops.forever("listen", two[0].listen)
        loops.forever("hub", hub.run)
        for words in ("before", "after"):
            await two[1].write(say, words)
            last = (await two[1].read(events.kept))[-1]
            await eventually(lambda last=last: hub.last == last)
            if words == "before":
                postgres.crash()
                with pytest.raises(Unavailable):
                    await two[1].write(say, "during")
                postgres.start()


async def test_a_reader_resumes_over_a_skipped_id_and_from_a_stream_that_was_ahead(two):
    one, other = two
    await other.write(say, "one")
    with pytest.raises(ValueError, match="no"):
        await other.write(say_and_fail)
    await other.write(say, "three")
    await (hub := Hub(one)).open()
    async with aclosing(hub.follow(EVERYTHING, 1, None)) as chunks:
        assert b"three" in await anext(chunks) + await anext(chunks)

    await other.write(say, "four")
    await other.write(say, "five")
    async with aclosing(hub.follow(EVERYTHING, 4, None)) as chunks, Loops(WallClock()) as loops:
        await anext(chunks)
        reading = asyncio.ensure_future(anext(chunks))
        await one.read(events.kept)
        loops.forever("hub", hub.run)
        assert (await reading).split() == [b"id:", b"5", b"event:", b"desk", b"data:", b'"five"']


async def test_the_tables_are_not_upgraded_under_running_keepers(two, postgres_url, monkeypatch):
    def upgrade(config, _):
        config.attributes["connection"].execute(text("UPDATE alembic_version SET version_num = 'next'"))

    await two[0].write(leases.renew, leases.Peer("old", ""), 2**40)
    with monkeypatch.context() as patch:
        patch.setattr(command, "upgrade", upgrade)
        with pytest.raises(BadInput, match="stop them all"):
            Database.connect(postgres_url)
    Database.connect(postgres_url).close()


def test_a_folder_keeps_to_one_kind_of_database(postgres_url, tmp_path):
    alone, shared = Folder(tmp_path), Folder(tmp_path / "shared")
    open_database(alone, "").close()
    with pytest.raises(BadInput, match="cannot be moved to PostgreSQL"):
        open_database(alone, postgres_url)
    with roll.present(shared, "one", "keeper"), pytest.raises(BadInput, match="set TAILKEEPER_DATABASE_URL"):
        open_database(shared, "")


def test_a_copy_of_the_folder_is_not_the_folder(tmp_path):
    folder = Folder(tmp_path / "data")
    with roll.present(folder, "one", "keeper"):
        copy = Folder(shutil.copytree(folder.data, tmp_path / "copy"))
        assert (roll.running(folder), roll.running(copy)) == ({"keeper": "one"}, {})
    assert [*folder.keepers.iterdir(), *copy.keepers.iterdir()] == []


async def test_keepers_of_two_databases_never_share_a_folder(two, postgres, tmp_path):
    def joining(database):
        return joined(database, Folder(tmp_path), loops, lambda *_: asyncio.Future())

    with Database.connect(postgres.new_url()) as another:
        async with Loops(WallClock()) as loops:
            async with joining(two[0]), joining(two[1]):
                with pytest.raises(BadInput, match="with another database"):
                    await joining(another).__aenter__()
            async with joining(another) as member:
                assert member.holding == [leases.LEAD]


async def test_doctor_faults_a_server_that_does_not_sync(postgres_url, tmp_path, monkeypatch):
    monkeypatch.setenv("TAILKEEPER_DATABASE_URL", postgres_url)
    assert [(each.result, each.mend) async for each in doctor.check(Folder(tmp_path))] == [
        ("fail", "Turn on PostgreSQL's fsync.")
    ]


@pytest.mark.parametrize(
    "url",
    [
        "mysql://me:hunter22@db/x",
        "host=db password=hunter22",
        "postgresql://me:a@hunter22@db/x",
        "postgresql://me:a/hunter22@db/x",
        "postgresql://me:%hunter22@db/x",
        "postgresql://me:hunter22@db/x?no_such_option=1",
    ],
)
def test_a_bad_address_is_refused_without_being_shown(url):
    with pytest.raises(BadInput, match="TAILKEEPER_DATABASE_URL: must look like") as refusal:
        ClusterSettings.load(database_url=url)
    assert "hunter22" not in str(refusal.value)


def test_a_server_that_refuses_is_quoted_without_the_password(postgres):
    with pytest.raises(BadInput, match="password authentication failed") as refusal:
        Database.connect(postgres.url("postgres").replace(postgres.password, "hunter22"))
    assert "hunter22" not in str(refusal.value)


async def test_a_backup_goes_into_an_empty_database_only(two, postgres, postgres_url, tmp_path):
    folder, copy, empty = Folder(tmp_path / "data"), tmp_path / "copy", postgres.new_url()
    keystore = Keystore.open(folder.data, KeystoreSettings(), mainnet=False)
    await two[0].write(coins.add, coin := Coin("mint", "name", "TICK", "dev", 1.0))
    await two[0].write(say, "kept")
    backup.back_up(folder, keystore, copy, postgres_url)
    with pytest.raises(BadInput, match="new, empty database"):
        backup.restore(copy, folder, postgres_url)
    with pytest.raises(BadInput, match="a backup of PostgreSQL"):
        backup.restore(copy, folder)
    with roll.present(folder, "old", "keeper"), pytest.raises(BadInput, match="stop them all"):
        backup.restore(copy, folder, empty)
    backup.restore(copy, folder, empty)
    with open_database(folder, empty) as restored:
        await restored.write(say, "new")
        assert (await restored.read(coins.every), await said(restored)) == ([coin], ["kept", "new"])
