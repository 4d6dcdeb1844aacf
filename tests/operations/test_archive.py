import gzip

import pytest
from sqlalchemy import func, select

from tailkeeper.operations.archive import Archive, ArchiveDamaged
from tailkeeper.store import archived, decisions
from tailkeeper.store.database import Database
from tailkeeper_sdk.decisions.record import Entry, Gap
from tailkeeper_sdk.errors import BadInput
from tests.companions.rig import declarations

MINT, COUNT = "mint", 47


def entry(index, status=None):
    """Each has a `seq`, and every fourth was spent."""
    record = Gap(1, "cluster", "program", MINT, index, None, "key", index, index, index + 1, "lost")
    return Entry(record, f"hash {index}", "signature", status or ("expired" if index % 4 else "spent"))


def rows(connection):
    return connection.scalar(select(func.count()).select_from(decisions.decisions))


@pytest.fixture
async def database():
    with Database.in_memory() as database:
        for index in range(COUNT):
            await database.write(decisions.append, entry(index))
        yield database


@pytest.fixture
def archive(database, tmp_path):
    return Archive(database, tmp_path, records_a_file=5)


async def paged(archive, status, limit):
    found, cursor = [], None
    while True:
        page = await archive.newest(MINT, status=status, cursor=cursor, limit=limit)
        assert len(page.items) <= limit
        found += page.items
        if page.next is None:
            return found
        cursor = int(page.next)


@pytest.mark.parametrize("before", [0, 6, 23, 1000])
async def test_readers_see_the_same_log_wherever_its_records_are(archive, database, before):
    lines = (await database.read(decisions.lines, MINT, 0, 100)).splitlines(keepends=True)
    await archive.move(MINT, before)
    for start in range(0, COUNT + 3, 3):
        for count in (1, 5, 12, 100):
            assert await archive.lines(MINT, start, count) == b"".join(lines[start : start + count])
    for status in (None, "spent", "lost"):
        wanted = [each for each in map(entry, range(COUNT)) if status in (None, each.status)]
        for limit in (1, 2, 5, 50):
            assert await paged(archive, status, limit) == wanted[::-1]


@pytest.mark.on_both_databases
async def test_the_table_keeps_only_what_the_keeper_needs_to_carry_on(archive, database, tmp_path):
    whole = await archive.lines(MINT, 0, 45)
    await archive.move(MINT, 1000)
    assert await database.read(rows) == 4  # 45 and 46, and the last spent and expired before them
    assert (await database.read(decisions.latest, MINT, "spent")).record.index == 44
    assert await database.read(decisions.highest_seq, MINT, "key") == COUNT
    assert gzip.decompress(b"".join(path.read_bytes() for path in sorted(tmp_path.glob("mint/*")))) == whole


async def test_an_action_that_is_not_settled_stays_where_it_can_be_finished(archive, database):
    await database.write(decisions.update_fate, entry(12, "standing"), 0)
    await archive.move(MINT, 1000)
    assert (await database.read(archived.before, MINT, None, 1))[0].stop == 10


async def test_nothing_leaves_the_database_unless_its_file_is_written(database, tmp_path):
    (tmp_path / MINT).write_text("in the way")
    with pytest.raises(BadInput):
        await Archive(database, tmp_path, records_a_file=5).move(MINT, 1000)
    assert await database.read(rows) == COUNT


@pytest.mark.parametrize("content", [None, b"", b"\x1f\x8b\x08 rot", gzip.compress(b"{}\n" * 5, mtime=0)])
async def test_a_damaged_file_is_an_error_and_an_alert_and_never_a_shorter_log(
    archive, tmp_path, caplog, content
):
    await archive.move(MINT, 1000)
    path = tmp_path / MINT / "000000000005.jsonl.gz"
    path.unlink() if content is None else path.write_bytes(content)
    with pytest.raises(ArchiveDamaged, match="records 5 to 9"):
        await archive.lines(MINT, 0, 100)
    assert caplog.records[-1].alert == "archive"


@pytest.mark.on_both_databases
async def test_a_keeper_carries_on_from_an_archived_log_which_still_verifies(start_rig, tmp_path):
    rig = await start_rig(declarations())
    async with rig.keeper():
        for turn in (1, 2, 3):
            await rig.buy()
            await rig.spent(turn)
    with Database.open(rig.folder / "keeper.db") as database:
        await Archive(database, tmp_path / "archive", records_a_file=1).move(str(rig.mint), 2**40)
        assert await database.read(rows) == 2
    async with rig.keeper():
        await rig.buy()
        await rig.spent(3)
        lines = await Archive(rig.database, tmp_path / "archive").lines(str(rig.mint), 0, 100)
    report = await rig.verify(lines.splitlines())
    assert (report.result, report.spent) == ("ok", 4)
