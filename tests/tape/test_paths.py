import gzip
from collections import Counter

import pytest

from tailkeeper_sdk.pump.maths import LAUNCH_RESERVES, market_cap
from tailkeeper_sdk.tape import BadTape, Graduated, Launched, Priced, open_tape

T = 1_750_000_000
LAUNCHES = f"""\
batch,mint,trigger_ms,entryMarketCapSol,entryMarketCapUsd,ageAtTriggerSec,preEntryMaxMcUsd,maxPct
1,Apump,{T + 10}000,30,6000,8,9000,33
1,Bpump,{T}000,40,8000,20,,900
1,Cbonk,{T}000,40,8000,20,,0
1,Dpump,{T}000,40,8000,,,0
1,Epump,,,,,,
2,Fpump,{T + 100}000,28,5600,5,,0
"""
TICKS_1 = f"""\
mint,t_ms,trade_price_sol,mcap_usd
Apump,{T + 12}000,0.1,77777
Apump,{T + 15}000,0.1,8000
Apump,{T + 30}000,0.1,5500
Bpump,{T + 2}000,0.1,77777
Bpump,{T + 14}000,0.1,10000
Bpump,{T + 20}000,0.1,82180
Bpump,{T + 21}000,0.1,82100
Cbonk,{T + 2}000,0.1,8000
Dpump,{T + 2}000,0.1,8000
Epump,{T + 2}000,0.1,8000
Zpump,{T + 2}000,0.1,8000
"""
TICKS_2 = f"mint,t_ms,trade_price_sol,mcap_usd\nFpump,{T + 102}000,0.1,5600\n"
PLAYED = [
    (2, "Bpump", "launched"),
    (2, "Bpump", 40),
    (12, "Apump", "launched"),
    (12, "Apump", 30),
    (14, "Bpump", 50),
    (15, "Apump", 40),
    (20, "Bpump", "graduated"),
    (30, "Apump", 27.959),  # no curve is under its first price
    (102, "Fpump", "launched"),
    (102, "Fpump", 28),
]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "launches.csv").write_text(LAUNCHES)
    (tmp_path / "ticks_1.csv").write_text(TICKS_1)
    (tmp_path / "ticks_2.csv.gz").write_bytes(gzip.compress(TICKS_2.encode()))
    return tmp_path


def brief(event):
    if isinstance(event, Priced):
        return round(market_cap(event.virtual_sol, event.virtual_tokens) / 1e9, 3)
    return type(event).__name__.lower()


def play(path, **limits):
    with open_tape(path, **limits) as tape:
        return [(event.at - T, event.mint, brief(event)) for event in tape]


def test_paths_are_merged_in_time_order_without_their_stale_first_ticks(folder):
    assert play(folder) == PLAYED


def test_a_launch_holds_only_what_was_known_when_its_path_began(folder):
    with open_tape(folder) as tape:
        assert Launched(T + 12, "Apump", T + 2, mayhem=False, peak_cap=45 * 10**9) in list(tape)
        assert (tape.start, tape.end) == (T + 2, T + 102)
        assert tape.skipped == {
            "another launchpad": 1,
            "no age": 1,
            "no summary": 1,
            "not in the launches file": 1,
        }


def test_one_batch_is_chosen_by_its_file_or_by_leaving_the_others_out(folder):
    assert play(folder / "ticks_2.csv.gz") == PLAYED[-2:]
    (folder / "ticks_2.csv.gz").unlink()
    assert play(folder) == PLAYED[:-2]


def test_cutting_at_any_moment_changes_nothing_before_it(folder):
    for cut in range(2, 104):
        assert play(folder, until=T + cut) == [row for row in PLAYED if row[0] <= cut]


def test_since_leaves_out_coins_that_appeared_earlier(folder):
    assert play(folder, since=T + 5) == [row for row in PLAYED if row[1] != "Bpump"]


def reordered(text):
    header, *rows = text.splitlines()
    return "\n".join([header, *sorted(rows, key=lambda row: row.split(",")[1], reverse=True)])


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: "\n" + text.replace("\n", "\n\n,,,\n  \n"),
        lambda text: text.replace(",", ", "),
        lambda text: "\n".join(
            ",".join(f'"{cell}"' for cell in row.split(",")[::-1]) for row in text.split()
        ),
        reordered,
        lambda text: text.replace(",", ";"),
        lambda text: text.replace(",", "\t"),
    ],
    ids=["crlf", "bom", "empty rows", "spaces", "quoted and mirrored", "sorted", "semicolons", "tabs"],
)
def test_resaved_files_give_the_same_events(folder, resave):
    (folder / "launches.csv").write_bytes(resave(LAUNCHES).encode())
    (folder / "ticks_1.csv").write_bytes(resave(TICKS_1).encode())
    assert play(folder) == PLAYED


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("ticks_1.csv", TICKS_1[:-12], "ticks_1.csv, line 12: the row is truncated"),
        ("ticks_1.csv", TICKS_1.replace("5500", "nan"), "ticks_1.csv, line 4: mcap_usd is 'nan'"),
        ("ticks_1.csv", TICKS_1.replace("5500", '"5,500"'), "line 4: mcap_usd is '5,500'"),
        ("ticks_1.csv", TICKS_1.replace(f"{T + 15}000", "1.75E+12"), "line 3: t_ms is '1.75E"),
        ("ticks_1.csv", TICKS_1.replace(f"{T + 15}000", f"{T + 15}"), "line 3: t_ms is"),
        ("ticks_1.csv", TICKS_1.replace("t_ms", "time"), "line 1: expected a header row .*: t_ms"),
        ("ticks_1.csv", "", "line 1: expected a header row"),
        ("launches.csv", LAUNCHES.replace("6000", "0"), "launches.csv, line 2: entryMarketCapUsd is '0'"),
        ("launches.csv", LAUNCHES + LAUNCHES.splitlines()[1], "line 8: the mint 'Apump' is listed twice"),
        ("ticks_2.csv", TICKS_2, "both plain and as .gz"),
    ],
    ids=range(10),
)
def test_a_damaged_file_is_named_with_its_line_and_cause(folder, name, content, message):
    (folder / name).write_text(content)
    with pytest.raises(BadTape, match=message):
        open_tape(folder)


def test_a_truncated_gzip_file_is_refused(folder):
    path = folder / "ticks_2.csv.gz"
    path.write_bytes(path.read_bytes()[:-12])
    with pytest.raises(BadTape, match=r"ticks_2.csv.gz, line \d: the file is truncated"):
        open_tape(folder)


def test_another_folder_is_no_tape(tmp_path):
    with pytest.raises(BadTape, match=r"not a tape: it needs launches\.csv"):
        open_tape(tmp_path)


def test_recorded_paths_play_in_order_on_real_curves(recorded):
    kinds, latest, seen = Counter(), 0, set()
    with open_tape(recorded / "paths" / "ticks_2.csv.gz") as tape:
        for event in tape:
            kinds[type(event)] += 1
            assert latest <= event.at <= tape.end
            assert (event.mint in seen) != isinstance(event, Launched)
            latest = event.at
            seen.add(event.mint)
            if isinstance(event, Priced):
                assert 0 < event.real_tokens <= LAUNCH_RESERVES.for_sale
        assert kinds[Launched] + tape.skipped.total() == 5_792
    assert (kinds[Launched], kinds[Graduated]) == (5_267, 18)
