import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.source import MAX_BYTES, MAX_FILES, Source
from tests.workshop.samples import FILES, LIB

STARTER = Source.of("starter", FILES)


@pytest.fixture
def folder(tmp_path):
    STARTER.write(tmp_path / "project")
    return tmp_path / "project"


def test_the_hash_is_fixed_for_good():
    needs = {"version": 1, "stateBytes": 0, "swapAccounts": False, "mintWritable": False}
    needs["caps"] = {"stepBps": 1, "dayBps": 2}
    source = Source.of("tiny", {"src/lib.rs": "// é\n", "keeper.json": json.dumps(needs)})
    assert source.digest().hex() == "86157ccf825714fa2086579b636d18e8445e6ac6b09db1f23f176c281c62e0ac"


def test_files_as_editors_save_them_give_the_same_hash(folder):
    (folder / "agent.json").write_text(
        json.dumps(json.loads(FILES["agent.json"]), indent="\t", sort_keys=True)
    )
    for path in FILES:
        text = (folder / path).read_text()
        (folder / path).write_text(text, encoding="utf-8-sig", newline="\r\n")
    for litter in ("src/.DS_Store", "src/lib.rs~", "src/._lib.rs", ".env", "notes.md"):
        (folder / litter).write_bytes(b"\xff\0")
    (folder / "src/.#lib.rs").symlink_to("an editor's lock")
    read = Source.read(folder, "starter")
    assert (read.digest(), read.files.keys(), read.files["src/lib.rs"]) == (
        STARTER.digest(),
        FILES.keys(),
        LIB,
    )


def test_the_hash_covers_the_name_every_file_and_every_path():
    changes = [
        {"agent.json": FILES["agent.json"].replace("0.6", "0.7")},
        {"keeper.json": FILES["keeper.json"].replace("500", "501")},
        {"rules.json": FILES["rules.json"].replace("299", "298")},
        {"src/lib.rs": LIB + " "},
        {"src/a.rs": ""},
        {"src/b.rs": ""},
        {"hook/src/lib.rs": ""},
    ]
    sources = [STARTER, Source.of("other", FILES), *(Source.of("starter", FILES | each) for each in changes)]
    assert len({source.digest() for source in sources}) == len(sources)


@pytest.mark.parametrize(
    "path",
    [
        *("../x.rs", "src/../../x.rs", "/src/x.rs", "src//x.rs", "src\\..\\x.rs", "src/x.rs\n", "src/é.rs"),
        *(
            "build.rs",
            "Cargo.toml",
            "Cargo.lock",
            ".cargo/config.toml",
            "rust-toolchain.toml",
            "src/bomb.zip",
        ),
        "src/" + "a/" * 6 + "x.rs",
    ],
)
def test_a_path_that_is_no_part_of_a_source_is_refused(path):
    with pytest.raises(BadInput, match="cannot be part of a source"):
        Source.of("starter", FILES | {path: ""})


@given(st.lists(st.sampled_from(["src", "hook", "/", "..", ".", "a", ".rs", "\\"]), max_size=8).map("".join))
def test_whatever_is_taken_stays_under_its_folder(path):
    try:
        Source.of("starter", FILES | {f"src/{path}": ""})
    except BadInput:
        return
    assert os.path.normpath(f"src/{path}") == f"src/{path}"
    assert ".." not in path


@pytest.mark.parametrize(
    ("name", "files", "why"),
    [
        ('x"\nbuild = "src/lib.rs', FILES, "a name of its own"),
        ("agent_script", FILES, "a name of its own"),
        ("x", FILES | {"src/LIB.rs": ""}, "one file on some systems"),
        ("x", FILES | {"src/a.rs": "\n// \u202e"}, r"src/a.rs: line 2: U\+202E can hide text"),
        ("x", FILES | {"src/a.rs": "steal();\r// harmless"}, r"U\+000D"),
        ("x", FILES | {"agent.json": "{,}"}, "agent.json: line 1"),
        ("x", {"keeper.json": FILES["keeper.json"]}, "src/lib.rs is missing"),
        ("x", {"src/lib.rs": LIB}, "keeper.json: is missing"),
    ],
)
def test_a_refusal_names_its_cause(name, files, why):
    with pytest.raises(BadInput, match=why):
        Source.of(name, files)


def test_each_limit_is_taken_and_one_past_it_is_not():
    room = MAX_BYTES - sum(len(text.encode()) for text in FILES.values())
    most = FILES | {f"src/m{n}.rs": "" for n in range(MAX_FILES - len(FILES))} | {"src/m0.rs": " " * room}
    assert len(Source.of("full", most).files) == MAX_FILES
    for more in ({"src/m1.rs": " "}, {"src/extra.rs": ""}):
        with pytest.raises(BadInput, match="at most 64 files, of 262,144 bytes"):
            Source.of("full", most | more)


@pytest.mark.parametrize("link", ["src/secret.rs", "src/folder", "rules.json", "hook"])
def test_a_link_is_never_followed(folder, tmp_path, link):
    (tmp_path / "canary").write_text("canary")
    (folder / link).unlink(missing_ok=True)
    (folder / link).symlink_to(tmp_path / "canary" if "." in link else tmp_path)
    with pytest.raises(BadInput, match="is a link"):
        Source.read(folder, "starter")


@pytest.mark.parametrize(
    ("make", "why"),
    [
        (os.mkfifo, "not an ordinary file"),
        (lambda path: path.write_text("// é", "utf-16"), "not UTF-8"),
        (lambda path: (path.touch(), os.truncate(path, 1 << 36)), "at most 64 files"),
    ],
)
def test_a_file_that_is_not_modest_text_is_refused_unread(folder, make, why):
    make(folder / "src/odd.rs")
    with pytest.raises(BadInput, match=why):
        Source.read(folder, "starter")
