import json
import platform
import subprocess
import sys
from types import SimpleNamespace

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from solders.hash import Hash

from tailkeeper.building import costs, scaffold
from tailkeeper.building.project import Project
from tailkeeper.chain import ChainSettings
from tailkeeper.companions.schedule import bill_for, reason_to_rest
from tailkeeper.companions.settings import CompanionSettings
from tailkeeper_sdk.bundled import EXAMPLES, STARTER
from tailkeeper_sdk.companion.caps import Amounts, Caps, allowance
from tailkeeper_sdk.companion.step import STEP_COMPUTE_UNITS
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.rpc.sender import Terms
from tailkeeper_sdk.source import Source
from tailkeeper_sdk.tail import DECIDE_COMPUTE_UNITS
from tailkeeper_sdk.toolchain import BuildFailed, ToolchainUnavailable, cargo
from tailkeeper_sdk.toolchain.install import rust_environment
from tests.building.helpers import edit, options, tailkeeper

BINARY = STARTER.idl_path.with_suffix(".so")


@pytest.fixture
def folder(tmp_path):
    """A project that the starter's own binary fits."""
    made = tmp_path / "starter"
    tailkeeper("new", made)
    code = made / "src" / "lib.rs"
    code.write_text(code.read_text().replace(scaffold.SCRIPT_ID, str(STARTER.id)))
    return made


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_a_new_project_is_valid_and_its_editor_settings_name_its_schemas(tmp_path, example):
    made = tmp_path / "My Agent"
    tailkeeper("new", made, "--example", example.name)
    project = Project.read(made)
    assert (project.name, str(project.script_id)) == ("my-agent", scaffold.SCRIPT_ID)
    assert project.declarations == Source.bundled(example).declarations
    links = json.loads((made / ".vscode" / "settings.json").read_text())["json.schemas"]
    assert len(links) == 3
    for link in links:
        file, schema = (
            json.loads((made / path).read_text()) for path in ("." + link["fileMatch"][0], link["url"])
        )
        jsonschema.validate(file, schema)


def test_plain_cargo_finds_all_that_a_new_project_depends_on(folder):
    command = [cargo(), "tree", "--quiet", "--depth=1"]
    tree = subprocess.run(command, cwd=folder, env=rust_environment(), capture_output=True, text=True)
    assert str(folder / ".tailkeeper" / "agent-script") in tree.stdout, tree.stderr


@pytest.mark.parametrize(
    ("wanted", "name"),
    [
        ("dip_buyer", "dip-buyer"),
        ("2027", "my-2027"),
        ("test", "my-test"),
        ("serde", "my-serde"),
        ("猫", "my-agent"),
    ],
)
def test_a_folder_of_any_name_gives_a_name_that_rust_takes(wanted, name):
    assert scaffold.package_name(wanted) == name


def test_new_overwrites_nothing(folder):
    (folder / "agent.json").write_text("mine")
    for target, cause in ((folder, "is not empty"), (folder / "agent.json", "cannot be made")):
        with pytest.raises(BadInput, match=cause):
            tailkeeper("new", target)
    assert (folder / "agent.json").read_text() == "mine"


def test_a_build_gives_the_shipped_bytes_in_any_folder_and_as_any_editor_saves_it(folder):
    for path in (folder / "Cargo.toml", folder / "src" / "lib.rs"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    built = json.loads(tailkeeper("build", folder, "--json").stdout)
    assert (folder / built["path"]).read_bytes() == STARTER.binary
    assert built["source_hash"] == Source.bundled(STARTER).digest().hex()


def test_a_compiler_error_names_the_builders_own_file(folder):
    (folder / "src" / "lib.rs").write_text("\nfn broken( {")
    with pytest.raises(BuildFailed, match=f"{folder}/src/lib.rs:2"):
        tailkeeper("build", folder)


@pytest.mark.parametrize(
    ("path", "old", "new", "cause"),
    [
        ("Cargo.toml", "[dependencies]", '[dependencies]\nrand = "1"', "not on rand"),
        ("Cargo.toml", "[package]", '[package]\nbuild = "x.rs"', "build script"),
        ("Cargo.toml", "[package]", "[package", "not TOML"),
        ("Cargo.toml", 'name = "starter"', "", "needs a name"),
        ("src/lib.rs", str(STARTER.id), "0", "must give a Solana address"),
        ("agent.json", '"version": 1', '"version": 2', "agent.json: version"),
    ],
)
def test_a_project_that_the_workshop_could_not_build_is_refused(folder, path, old, new, cause):
    (folder / path).write_text((folder / path).read_text().replace(old, new))
    with pytest.raises(BadInput, match=cause):
        tailkeeper("test", folder)


def test_another_system_is_told_to_use_anchor_and_can_test_that_binary(folder, monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    with pytest.raises(ToolchainUnavailable, match=r"(?s)anchor build.*--binary .*target/deploy/starter\.so"):
        tailkeeper("build", folder)
    result = tailkeeper("test", folder, "--binary", BINARY)
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (0, "Trials: 154. Faults: none.")


def test_a_fault_is_printed_and_fails_the_command(folder):
    edit(folder / "agent.json", options=options("hold", "burn", "keep", "airdrop"))
    text, data = (tailkeeper("test", folder, "--binary", BINARY, *flags) for flags in ([], ["--json"]))
    assert "Fault: airdrop (code 3) is declared, but did nothing at any size." in text.stdout
    assert (text.exit_code, data.exit_code, json.loads(data.stdout)["ok"]) == (1, 1, False)


def test_the_costs_are_the_keepers_defaults():
    settings, terms = (
        CompanionSettings.load(),
        Terms(Hash.default(), 0, ChainSettings.load().max_priority_fee),
    )
    assert terms.fee(2, DECIDE_COMPUTE_UNITS) + terms.fee(1, STEP_COMPUTE_UNITS) == costs.ACTION_FEES
    assert bill_for(costs.ACTION_FEES, settings.bill_margin_pct) == costs.PLAIN_BILL
    assert settings.least_pot_sol * 10**9 == costs.LEAST_POT


@given(st.integers(1, 60) | st.integers(1, 10_000))
def test_the_keeper_wakes_at_the_least_pot_and_not_a_lamport_below(step_bps):
    def rest(lamports):
        snapshot = SimpleNamespace(
            time=0,
            companion=SimpleNamespace(retired=False, launched_at=0),
            approval=SimpleNamespace(revoked_at=None),
            balance=Amounts(lamports),
            allowance=allowance(Caps(step_bps, 10_000), Amounts(lamports), Amounts()),
        )
        return reason_to_rest(snapshot, traded_at=0, least_pot=costs.LEAST_POT, least_bill=costs.PLAIN_BILL)

    assert rest(costs.least_pot(step_bps)) is None
    assert rest(costs.least_pot(step_bps) - 1) is not None


def test_check_prints_the_least_pot_and_imports_nothing_heavy(folder):
    edit(folder / "keeper.json", caps={"stepBps": 10, "dayBps": 100})
    command = [sys.executable, "-X", "importtime", "-m", "tailkeeper_cli", "check", folder]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert f"The least pot that can act is {(costs.PLAIN_BILL + 1) / 1e6} SOL" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "pydantic" in imported
    assert not imported & {"solders", "httpx", "sqlalchemy", "pydantic_settings", "rich", "jinja2"}
