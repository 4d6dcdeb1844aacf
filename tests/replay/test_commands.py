import json
import os
import subprocess
import sys

import pytest

from tailkeeper_sdk.tape import TapeWriter
from tests.desks.floor import T0, hot, priced
from tests.replay.tapes import market


def tailkeeper(folder, *arguments, **environment):
    command = [sys.executable, "-c", "from tailkeeper_cli.main import main; main()", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, env=os.environ | environment)


def record(path, events):
    with TapeWriter(path, T0) as writer:
        for event in events:
            writer.write(event)
    return path


@pytest.fixture
def folder(tmp_path):
    record(tmp_path / "tape.jsonl", [*market(3, 40), *hot('<i>"', 2_100), priced("C0", 2_300, 30)])
    return tmp_path


def test_two_replays_give_the_same_bytes_even_of_a_tape_saved_on_windows(folder):
    saved = b"\xef\xbb\xbf" + (folder / "tape.jsonl").read_bytes().replace(b"\n", b"\r\n\r\n")
    (folder / "saved.jsonl").write_bytes(saved)
    first, second = (
        tailkeeper(
            folder, "replay", f"{name}.jsonl", "--json", "--report", f"{name}.html", PYTHONHASHSEED=seed
        )
        for name, seed in (("tape", "1"), ("saved", "2"))
    )
    assert first.stdout == second.stdout
    assert (folder / "tape.html").read_bytes() == (folder / "saved.html").read_bytes()
    summary = json.loads(first.stdout)
    assert (summary["launches"], summary["calls"], summary["decided"]) == (41, 6, 6)
    assert summary.keys() >= {"hits", "hit_rate", "base_rate", "return_after_costs"}


def test_the_table_and_the_report_show_the_settings_and_keep_a_tapes_text_as_text(folder):
    done = tailkeeper(
        folder, "replay", "tape.jsonl", "--set", "CALL_MAX_PER_HOUR=60", "--set", "CALL_MAX_OPEN=99"
    )
    page = (folder / "tailkeeper-replay.html").read_text()
    for shown in (done.stdout, page):
        assert "TAILKEEPER_CALL_MAX_PER_HOUR=60" in shown
        assert "Return after costs" in shown
    assert page.count("<svg") == 2
    assert "&lt;i&gt;" in page
    assert "<i>" not in page


def test_a_tape_with_no_call_still_reports(tmp_path):
    record(tmp_path / "tape.jsonl", hot("AAA", sol=31))
    assert json.loads(tailkeeper(tmp_path, "replay", "tape.jsonl", "--json").stdout)["hit_rate"] is None
    assert "No launch cleared the bar" in (tmp_path / "tailkeeper-replay.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["replay", "gone"], "gone: no such file"),
        (["replay", "tape.jsonl", "--report", "tape.jsonl"], "must end in .html"),
        (["replay", "tape.jsonl", "--report", "gone/a.html"], "there is no folder gone"),
        (["fit", "tape.jsonl", "--out", "tape.jsonl"], "already exists"),
        (["fit", "tape.jsonl"], "too short to fit"),
    ],
)
def test_a_mistake_gets_one_line_and_harms_no_file(folder, arguments, message):
    before = {file.name: file.read_bytes() for file in folder.iterdir()}
    done = tailkeeper(folder, *arguments)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert message in done.stderr
    assert {file.name: file.read_bytes() for file in folder.iterdir()} == before
