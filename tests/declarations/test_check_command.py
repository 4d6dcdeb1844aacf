import json
import shutil

import pytest
from typer.testing import CliRunner

from tailkeeper_cli.main import app
from tests.declarations.samples import STARTER, agent, starter


@pytest.fixture
def folder(tmp_path):
    for path in STARTER.glob("*.json"):
        shutil.copy(path, tmp_path)
    return tmp_path


def check(*arguments):
    return CliRunner().invoke(app, ["check", *map(str, arguments)])


def test_a_good_folder_prints_its_hashes(folder):
    result = check(folder, "--json")
    assert result.exit_code == 0
    assert json.loads(result.output)["hashes"]["agent.json"] == agent().digest().hex()


def test_the_faults_of_all_files_are_listed_together(folder):
    (folder / "agent.json").write_text(json.dumps(starter() | {"confidence": 0.1}))
    (folder / "rules.json").write_text('{"version": 1,}')
    (folder / "keeper.json").unlink()
    result = check(folder)
    assert result.exit_code == 1
    assert result.output.splitlines() == [
        "agent.json: confidence: Input should be greater than or equal to 0.5",
        "keeper.json: is missing: it says what the step needs",
        "rules.json: line 1: a trailing comma",
    ]


def test_a_script_needs_no_agent_unless_it_has_rules(folder):
    (folder / "agent.json").unlink()
    assert "agent.json: is missing" in check(folder).output
    (folder / "rules.json").unlink()
    assert check(folder).exit_code == 0


def test_rules_alone_are_checked_against_the_agent_beside_them(folder):
    (folder / "agent.json").write_text(json.dumps(starter() | {"gates": None}))
    assert check(folder / "rules.json").output == "rules.json: gates.abandoned: is not a gate of agent.json\n"


def test_a_missing_or_huge_file_is_a_fault(tmp_path):
    path = tmp_path / "agent.json"
    assert (check(path).exit_code, "cannot be read" in check(path).output) == (1, True)
    with path.open("wb") as file:
        file.truncate(2**34)
    assert check(path).output == "agent.json: is over 4,096 bytes\n"
