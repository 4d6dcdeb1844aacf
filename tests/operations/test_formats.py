"""What each release stored still opens. Backup and retention are tried on the same real data."""

import asyncio
from importlib.metadata import version

import msgspec
import pytest
from sqlalchemy import select, update

from tailkeeper.companions.memory import Remembered
from tailkeeper.keystore import Keystore, KeystoreSettings
from tailkeeper.operations import backup, retention
from tailkeeper.operations.archive import Archive
from tailkeeper.operations.folder import Folder
from tailkeeper.operations.settings import OperatorSettings
from tailkeeper.store import agents, coins, companions, desk_history, desk_reads, events
from tailkeeper.store.database import Database
from tailkeeper.store.desks import tracks
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.tape import open_tape
from tailkeeper_sdk.verify import Report
from tailkeeper_sdk.verify.log import LogCheck
from tests.operations.samples import KEY, STORED, facts_of, unpacked
from tests.operations.terminal import in_process

CURRENT = STORED / f"{version('tailkeeper')}.tar.xz"
every_release = pytest.mark.parametrize(
    "sample", sorted({CURRENT, *STORED.glob("*.xz")}), ids=lambda path: path.name
)


def restored(sample, tmp_path):
    facts, folder = unpacked(sample, tmp_path), Folder(tmp_path / "data")
    backup.restore(tmp_path / "backup", folder)
    return facts, folder


def keystore_of(folder):
    return Keystore.existing(folder.data, KeystoreSettings.load(keystore_key=KEY))


@every_release
async def test_a_stored_database_archive_and_keystore_open(sample, tmp_path):
    facts, folder = restored(sample, tmp_path)
    keystore = keystore_of(folder)
    assert list(folder.archive.glob("*/*.gz"))
    with Database.open(folder.database) as database:
        stored = await database.read(coins.every)
        assert {coin.mint for coin in stored} == set(facts["coins"])
        assert await database.read(desk_history.unfinished)
        for coin in stored:
            mint, expected = coin.mint, facts["coins"][coin.mint]
            assert await database.read(facts_of, mint) == expected
            assert str(keystore.keypair(mint).pubkey()) == expected["wallet"]
            assert (await database.read(agents.get, coin.script)).agent
            assert await database.read(companions.standing, mint)
            assert msgspec.json.decode(
                await database.write(companions.remembered, mint), type=Remembered
            ).progress.slot
            served = await Archive(database, folder.archive).lines(mint, 0, 10**6)
            assert checked(mint, served) == checked(mint, (tmp_path / f"{mint}.jsonl").read_bytes())


def checked(mint, log):
    """Its hashes, signatures and outcomes hold. Gives the last record."""
    check = LogCheck(report := Report(mint))
    for number, line in enumerate(log.splitlines(), 1):
        check.feed(number, line)
    check.finish()
    assert report.mismatches == []
    assert check.last.index == log.count(b"\n") - 1
    return check.last


@every_release
def test_a_stored_tape_plays(sample, tmp_path):
    facts = unpacked(sample, tmp_path)
    with open_tape(tmp_path / "tape.jsonl") as tape:
        assert len(list(tape)) == facts["events"] > 0


async def test_a_backup_taken_during_writes_is_one_moment_and_keeps_newer_wallets(tmp_path):
    facts, folder = restored(CURRENT, tmp_path)
    keystore = keystore_of(folder)
    with Database.open(folder.database) as database:
        start = (await database.read(events.kept)).stop
        copying = asyncio.create_task(asyncio.to_thread(backup.back_up, folder, keystore, tmp_path / "copy"))
        while not copying.done():
            await database.write(events.publish_all, "market", 0, [(None, "one of seven")] * 7)
        await copying
    newer = keystore.address("1" * 32)
    with pytest.raises(BadInput, match="move these out of the way"):
        backup.restore(tmp_path / "copy", folder)
    for path in folder.data.glob("keeper.db*"):
        path.unlink()
    backup.restore(tmp_path / "copy", folder)
    assert str(keystore_of(folder).keypair("1" * 32).pubkey()) == newer
    assert (folder.data / "sell-only").exists()
    with Database.open(folder.database) as database:
        assert ((await database.read(events.kept)).stop - start) % 7 == 0
        assert {mint: await database.read(facts_of, mint) for mint in facts["coins"]} == facts["coins"]


@pytest.mark.parametrize("victim", ["keeper.db", "keystore/keystore.json", "backup.json"])
def test_a_damaged_backup_restores_nothing(tmp_path, capsys, victim):
    unpacked(CURRENT, tmp_path)
    path = tmp_path / "backup" / victim
    path.write_bytes(path.read_bytes()[:-1])
    code, output = in_process(capsys, "restore", tmp_path / "backup", "--data", tmp_path / "data")
    assert (code, "damaged" in output, (tmp_path / "data").exists()) == (2, True, False)


async def test_retention_drops_old_calls_and_keeps_totals_and_the_ledger(tmp_path):
    facts, folder = restored(CURRENT, tmp_path)
    with Database.open(folder.database) as database:
        archive, settings = Archive(database, folder.archive), OperatorSettings.load()
        open_tracks = await database.read(desk_history.unfinished)
        ended = await database.read(lambda c: c.scalars(select(tracks.c.id).filter_by(origin="screen")).all())
        await database.write(
            lambda c: c.execute(update(tracks).where(tracks.c.id.in_(ended)).values(done_at=0))
        )

        async def after(days):
            await retention.retain(database, archive, settings, 7, days * 86_400)
            return (await database.read(desk_reads.latest_calls, limit=1000)).items

        totals, calls = await database.read(desk_reads.leaderboard), await after(179)
        assert len(calls) == sum(len(coin["calls"]) for coin in facts["coins"].values())
        assert calls[0] in (left := await after(181))
        assert len(left) < len(calls)
        assert await database.read(desk_reads.leaderboard) == totals
        assert await database.read(desk_history.unfinished) == [
            each for each in open_tracks if each.id not in ended
        ]
        for mint, expected in facts["coins"].items():
            assert (await database.read(facts_of, mint))["ledger"] == expected["ledger"]
