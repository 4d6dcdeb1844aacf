import importlib
import re
from pathlib import Path

import pytest
from hypothesis import given as for_any
from hypothesis import strategies as st
from typer.main import get_command

from tailkeeper.chain import ChainSettings
from tailkeeper.operations.folder import Folder
from tailkeeper.settings import Settings, beneath_environment, given
from tailkeeper_cli.main import app
from tailkeeper_cli.settings import catalog, file, manual
from tailkeeper_cli.settings.commands import option_variables
from tailkeeper_sdk.errors import BadInput
from tests.operations.terminal import in_process

ROOT = Path(__file__).parents[2]
KNOWN = {setting.name for setting in catalog.every()}
CLEAN = {"TAILKEEPER_RPC_URL": "http://127.0.0.1:1/?key=a$b#c", "TAILKEEPER_PORT": "9000"}
URL = CLEAN["TAILKEEPER_RPC_URL"]


def read(tmp_path, content):
    path = tmp_path / "settings.env"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return file.read(path, KNOWN)


@pytest.mark.parametrize(
    "text",
    [
        f"TAILKEEPER_RPC_URL={URL}\nTAILKEEPER_PORT=9000\n",
        f"\ufeffTAILKEEPER_RPC_URL={URL}\r\nTAILKEEPER_PORT=9000",
        f"# café\rTAILKEEPER_RPC_URL={URL}\r\r\rTAILKEEPER_PORT=9000\r",
        f"  export TAILKEEPER_RPC_URL = '{URL}'  # mine\n\ttailkeeper_port=\"9000\"\t\n",
        f"TAILKEEPER_RPC_URL={URL}\u00a0\nTAILKEEPER_PORT=9000 # why\nTAILKEEPER_PORT=9000\n",
    ],
)
def test_a_file_as_people_save_it_gives_the_same_values(tmp_path, text):
    assert read(tmp_path, text) == CLEAN


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\n\n# hi\n\nTAILKEEPER_RCP_URL=SECRET", "line 5: .* Did you mean TAILKEEPER_RPC_URL"),
        ("RPC_URL=SECRET", "Did you mean TAILKEEPER_RPC_URL"),
        ("TAILKEEPER_PORT=1\nTAILKEEPER_PORT=2", "line 2: TAILKEEPER_PORT is also set on line 1"),
        ("TAILKEEPER_CHAT_KEY: SECRET", "line 1: write NAME=value"),
        ("SECRET", "write NAME=value"),
        ("xSECRETx99==", "that is not a setting"),
        ('TAILKEEPER_CHAT_KEY="SECRET\nTAILKEEPER_CHAT_MODEL=m"', "quotes closed"),
        ("TAILKEEPER_CHAT_KEY=\u201cSECRET\u201d", "curly quotes"),
        ("TAILKEEPER_CHAT_KEY=SECRET\u200b", "invisible character"),
        ("TAILKEEPER_PORT=1".encode("utf-16"), "save it as UTF-8"),
        ("TAILKEEPER_PORT=1".encode("utf-16-le"), "save it as UTF-8"),
        pytest.param("#" * 2_000_000, "over 1 MB", id="huge"),
    ],
)
def test_a_fault_names_its_line_and_never_a_value(tmp_path, content, cause):
    with pytest.raises(BadInput, match=cause) as refused:
        read(tmp_path, content)
    assert "SECRET" not in str(refused.value)


@for_any(st.lists(st.sampled_from(["TAILKEEPER_PORT", *"='\"#\\ \n\r1é", "export "])).map("".join))
def test_any_text_is_read_or_refused(tmp_path_factory, text):
    try:
        values = read(tmp_path_factory.getbasetemp(), text)
    except BadInput:
        return
    assert set(values) <= {"TAILKEEPER_PORT"}


def test_the_environment_wins_over_the_file_and_the_file_does_not_leak(monkeypatch):
    monkeypatch.setenv("TAILKEEPER_RPC_RATE", "7")
    with beneath_environment({"TAILKEEPER_RPC_RATE": "9", "TAILKEEPER_RPC_POLL_S": "2"}):
        settings = ChainSettings.load()
    assert (settings.rpc_rate, settings.rpc_poll_s) == (7, 2)
    assert "TAILKEEPER_RPC_POLL_S" not in given()


@pytest.mark.parametrize("url", ["", ",", "example.com/SECRET", "http://", "http://a, ws://b/SECRET"])
def test_a_bad_rpc_address_is_refused_and_never_replaced_by_mainnet(url):
    with pytest.raises(BadInput, match="TAILKEEPER_RPC_URL: must be an address") as refused:
        ChainSettings.load(rpc_url=url)
    assert "SECRET" not in str(refused.value)


@pytest.mark.parametrize("command", [["demo", "--port", "0", "--seconds", "0"], ["check", "nothing"]])
def test_a_mistyped_variable_stops_any_command_and_suggests_the_right_name(monkeypatch, capsys, command):
    monkeypatch.setenv("TAILKEEPER_HUNT_INTERVALL", "5")
    monkeypatch.setenv("TAILKEEPER_TEST_DATA", "anywhere")
    code, output = in_process(capsys, *command)
    assert code == 2
    assert output.endswith("is not a setting. Did you mean TAILKEEPER_HUNT_INTERVAL?\n")
    assert "TEST_DATA" not in output


def test_a_command_reads_the_file_of_the_folder_that_is_named_either_way(tmp_path, monkeypatch, capsys):
    Folder(tmp_path).settings.write_text("TAILKEEPER_TRADIN=live")
    assert "TAILKEEPER_TRADING?" in in_process(capsys, "sell-only", "on", f"--data={tmp_path}")[1]
    monkeypatch.setenv("TAILKEEPER_DATA", str(tmp_path))
    assert "TAILKEEPER_TRADING?" in in_process(capsys, "check", "nothing")[1]
    monkeypatch.setenv("TAILKEEPER_DATA", str(tmp_path / "typo"))
    assert "not a keeper's data folder" in in_process(capsys, "check", "nothing")[1]


def test_every_line_of_a_new_file_can_be_switched_on_and_changes_nothing(tmp_path):
    text = manual.settings_file({})
    assert read(tmp_path, text) == {}
    values = read(tmp_path, re.sub(r"(?m)^# (TAILKEEPER_\w+=)", r"\1", text))
    assert set(values) == KNOWN
    # Empty, these two would mean "off" and not "unset".
    del values["TAILKEEPER_MARKET_FEED_URL"], values["TAILKEEPER_RPC_WS_URL"]
    for group in catalog.GROUPS.values():
        with beneath_environment(values):
            from_file = group.load()
        assert from_file == group.load()


def test_every_settings_class_is_in_the_catalog_and_explains_its_fields():
    for root in ("keeper", "api", "cli"):
        for path in (ROOT / root).rglob("*.py"):
            if "Settings):" in path.read_text():
                importlib.import_module(".".join(path.relative_to(ROOT / root).with_suffix("").parts))

    def family(parent):
        return {each for child in parent.__subclasses__() for each in (child, *family(child))}

    assert family(Settings) == set(catalog.GROUPS.values())
    assert [setting.name for setting in catalog.every() if not setting.about] == []


def test_the_reference_is_what_the_classes_say():
    assert (ROOT / "docs/settings.md").read_text() == manual.reference(get_command(app)), (
        "run `make settings`"
    )


def test_no_page_or_message_names_a_setting_that_does_not_exist():
    known = KNOWN | set(option_variables(get_command(app)))
    sources = [path for root in ("sdk", "keeper", "api", "cli") for path in (ROOT / root).rglob("*.py")]
    for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"), *sources):
        named = set(re.findall(r"TAILKEEPER_(?!TEST_)[A-Z_]*[A-Z]\b", path.read_text()))
        assert named <= known, path
