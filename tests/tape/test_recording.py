import gzip
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tailkeeper_sdk.tape import (
    BadTape,
    Graduated,
    Inspected,
    Launched,
    OtherQuote,
    Outage,
    Priced,
    Restored,
    TapeWriter,
    Traded,
    open_tape,
)

EVENTS = [
    Launched(101.5, "A", 101.5, "TICK", "line\nbreak \u2028 🐸", "ipfs://x", "dev", 5, False, streamed=True),
    Priced(102, "A", 31, 1000, 700, 9, False),
    Traded(103, "A", 32, 900, 600, 10, trader="w", is_buy=True, lamports=1),
    Inspected(104, "A", dev_holds=0.0, socials=()),
    Outage(105),
    Restored(107),
    OtherQuote(108, "B"),
    Graduated(109, "A"),
]
VERSION_1 = """\
{"format":"tailkeeper-tape","version":1,"start":100}
{"type":"launched","at":101,"mint":"A","created_at":100.5,"symbol":"T","launch_buy":7}
{"type":"priced","at":102,"mint":"A","virtual_sol":31,"virtual_tokens":9,"real_tokens":5,"slot":4}
{"type":"ended","at":110}
"""


def write(path, events=EVENTS):
    with TapeWriter(path, 100) as tape:
        for event in events:
            tape.write(event)
        tape.flush(120)
    return path


def read(path, **limits):
    with open_tape(path, **limits) as tape:
        return list(tape)


@pytest.mark.parametrize("name", ["tape.jsonl", "tape.jsonl.gz"])
def test_a_tape_reads_back_as_written(tmp_path, name):
    tape = open_tape(write(tmp_path / name))
    assert list(tape) == list(tape) == EVENTS
    assert (tape.start, tape.end) == (100, 120)
    assert [tape.progress(now) for now in (0, 105, 500)] == [0, 0.25, 1]


def test_version_1_stays_readable(tmp_path):
    (tmp_path / "t").write_text(VERSION_1)
    assert read(tmp_path / "t") == [
        Launched(101, "A", 100.5, "T", launch_buy=7),
        Priced(102, "A", 31, 9, 5, 4),
    ]


def test_an_existing_file_is_never_overwritten(tmp_path):
    (tmp_path / "t").write_text("mine")
    with pytest.raises(BadTape, match="already exists"):
        TapeWriter(tmp_path / "t", 0)
    assert (tmp_path / "t").read_text() == "mine"


def test_a_clock_that_steps_back_leaves_a_tape_in_order(tmp_path):
    assert read(write(tmp_path / "t", [Outage(110), Restored(104)])) == [Outage(110), Restored(110)]


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: b"\n" + data.replace(b"\n", b"\n \n\n"),
        lambda data: data.rstrip(),
    ],
    ids=["crlf", "bom", "empty rows", "no last newline"],
)
def test_a_resaved_tape_reads_the_same(tmp_path, resave):
    path = write(tmp_path / "t")
    path.write_bytes(resave(path.read_bytes()))
    assert read(path) == EVENTS


@pytest.mark.parametrize("name", ["t.jsonl", "t.jsonl.gz"])
def test_a_tape_cut_at_any_byte_is_refused(tmp_path, name):
    path = write(tmp_path / name)
    whole = path.read_bytes()
    for size in range(len(whole) - 1):
        path.write_bytes(whole[:size])
        with pytest.raises(BadTape, match=rf"{name}, line \d+: "):
            read(path)


def test_a_truncated_tape_names_its_line_and_can_be_read_up_to_there(tmp_path):
    path = write(tmp_path / "t")
    lines = path.read_bytes().split(b"\n")
    path.write_bytes(b"\n".join(lines[:5])[:-10])
    with pytest.raises(BadTape, match=r"line 5: the file is truncated.*before 103"):
        open_tape(path).end  # noqa: B018
    assert read(path, until=102.9) == EVENTS[:2]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t", b"", "line 1: not a tape: the file is empty"),
        ("t", b"mint,price\nA,1\n", "line 1: not a tape"),
        ("t", b'{"t_wall": 1, "raw": ""}\n', "line 1: not a tape"),
        ("t", b"\x89PNG\r\n", "line 1: not UTF-8"),
        ("t", b"x" * 1_000_000, "line 1: the line is over"),
        ("t", gzip.compress(VERSION_1.encode()), r"must end in \.gz"),
        ("t.gz", VERSION_1.encode(), "not gzip"),
        ("t", VERSION_1.replace('"version":1', '"version":2').encode(), "has version 2"),
        ("t", VERSION_1.replace('"at":102', '"at":99').encode(), "line 3: time runs backwards"),
        ("t", VERSION_1.replace('tokens":9', 'tokens":0').encode(), "line 3: not an event.*virtual_tokens"),
        ("t", VERSION_1.encode() + b'{"type":"outage","at":111}\n', "line 5: .*after its end mark"),
    ],
    ids=range(11),
)
def test_a_foreign_or_damaged_file_is_named_with_its_line_and_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BadTape, match=message) as refusal:
        read(tmp_path / name)
    assert str(refusal.value).startswith(str(tmp_path / name))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(BadTape, match="nowhere: no such file"):
        open_tape(tmp_path / "nowhere")


def test_a_range_that_starts_in_an_outage_keeps_it(tmp_path):
    tape = open_tape(write(tmp_path / "t"), since=106, until=108.5)
    assert list(tape) == [Outage(106), Restored(107), OtherQuote(108, "B")]
    assert (tape.start, tape.end) == (106, 108.5)


@given(name=st.text(max_size=200))
def test_any_name_stays_on_its_line(tmp_path_factory, name):
    events = [Launched(101, "A", 101, name, name, name)]
    assert read(write(tmp_path_factory.mktemp("t") / "t", events)) == events


def test_memory_does_not_grow_with_the_tape(tmp_path):
    path = write(tmp_path / "t", (Priced(100 + n, "A", 1, 1, 1) for n in range(30_000)))
    tracemalloc.start()
    count = sum(1 for _ in open_tape(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 30_000
    assert peak < 200_000
