import shutil

from tailkeeper.operations.folder import Folder
from tests.operations.terminal import in_process

RPC = "http://127.0.0.1:1"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_it_makes_private_files_and_prints_no_secret(tmp_path, capsys):
    folder = Folder(tmp_path / "keeper", tmp_path / "stick")
    code, output = in_process(
        capsys, "init", "--data", folder.data, "--offline", folder.offline, "--rpc", f"{RPC}/KEY"
    )
    assert code == 0
    assert not any(path.stat().st_mode & 0o077 for path in tmp_path.rglob("*"))
    keys = [folder.key(path) for path in (folder.agent, folder.fee_payer, folder.admin, folder.upgrade)]
    assert all(str(key.pubkey()) in output for key in keys)
    chosen = dict(line.split("=") for line in folder.settings.read_text().splitlines() if line[:1] == "T")
    assert list(chosen) == ["TAILKEEPER_RPC_URL", "TAILKEEPER_PROGRAM", "TAILKEEPER_KEYSTORE_KEY"]
    assert not any(value in output for value in chosen.values())


def test_again_it_overwrites_nothing_and_remakes_no_key_that_was_moved_offline(tmp_path, capsys):
    in_process(capsys, "init", "--data", tmp_path, "--rpc", RPC)
    shutil.rmtree(Folder(tmp_path).offline)
    before = contents(tmp_path)
    assert in_process(capsys, "init", "--data", tmp_path)[0] == 0
    assert "change the RPC's address there" in in_process(capsys, "init", "--data", tmp_path, "--rpc", RPC)[1]
    assert (
        "needs one of its own"
        in in_process(capsys, "demo", "--data", tmp_path, "--port", 0, "--seconds", 0)[1]
    )
    assert contents(tmp_path) == before


def test_it_makes_no_new_keystore_key_for_wallets_that_exist(tmp_path, capsys):
    (tmp_path / "keystore").mkdir()
    assert "put back its settings" in in_process(capsys, "init", "--data", tmp_path, "--rpc", RPC)[1]
    assert contents(tmp_path) == {}
