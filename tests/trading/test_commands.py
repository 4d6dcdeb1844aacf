import pytest
from solders.pubkey import Pubkey
from typer.testing import CliRunner

from tailkeeper.keystore import Keystore, KeystoreSettings
from tailkeeper_cli.main import app
from tailkeeper_sdk.errors import BadInput

KEY, NEW_KEY = "a long enough secret", "another long secret"


def run(*words, **options):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False, **options)


async def test_sell_only_stops_a_running_keeper_from_buying_and_not_from_selling(rig, tmp_path):
    desk, mint = await rig.desk(), rig.whale.coin()
    await rig.call(desk, mint)
    run("sell-only", "on", "--data", tmp_path)
    assert (await rig.call(desk, rig.whale.coin())).unbought == "sell_only"
    rig.whale.move(mint, 0.5)
    assert (await rig.trade(desk, why="stop")).status == "landed"
    run("sell-only", "off", env={"TAILKEEPER_DATA": str(tmp_path)})
    assert (await rig.call(desk, rig.whale.coin())).unbought is None


async def test_the_key_is_not_changed_under_a_running_keeper(rig, tmp_path):
    desk = await rig.desk(0)
    with pytest.raises(BadInput, match="stop the keeper first"):
        run("change-key", "--data", tmp_path, input=f"{NEW_KEY}\n{NEW_KEY}\n")
    assert str(rig.keystore.keypair(desk.mint).pubkey()) == desk.address


@pytest.mark.parametrize("words", [("sell-only", "on"), ("change-key",), ("backup-keys", "copy")])
def test_a_mistyped_data_folder_is_refused(tmp_path, words):
    with pytest.raises(BadInput, match="not a keeper's data folder"):
        run(*words, "--data", tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_backup_keeps_the_old_key_after_a_change(tmp_path):
    mint, env = str(Pubkey.new_unique()), {"TAILKEEPER_KEYSTORE_KEY": KEY, "TAILKEEPER_DATA": str(tmp_path)}
    address = Keystore.open(tmp_path, KeystoreSettings.load(keystore_key=KEY), mainnet=True).address(mint)
    assert run("backup-keys", tmp_path / "copy", env=env).exit_code == 0
    assert NEW_KEY not in run("change-key", env=env, input=f"{NEW_KEY}\n{NEW_KEY}\n").output
    assert Keystore(tmp_path / "keystore", NEW_KEY).address(mint) == address
    assert Keystore(tmp_path / "copy", KEY).address(mint) == address
