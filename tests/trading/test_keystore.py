import json
import shutil

import pytest
from solders.pubkey import Pubkey

from tailkeeper.keystore import Keystore, KeystoreError, KeystoreSettings, files

KEY, NEW_KEY = "a long enough secret", "another long secret"
MINT, OTHER = str(Pubkey.new_unique()), str(Pubkey.new_unique())


def opened(data, key=KEY, mainnet=True):
    return Keystore.open(data, KeystoreSettings.load(keystore_key=key), mainnet=mainnet)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_coin_keeps_its_wallet_in_private_encrypted_files(tmp_path):
    keystore = opened(tmp_path)
    address, secret = keystore.address(MINT), keystore.keypair(MINT)
    assert opened(tmp_path, f"{KEY}\r\n").address(MINT) == address != keystore.address(OTHER)
    assert (tmp_path / "keystore").stat().st_mode & 0o777 == 0o700
    for path, raw in contents(tmp_path).items():
        assert path.stat().st_mode & 0o777 == 0o600
        assert secret.secret() not in raw
        assert str(secret).encode() not in raw


def test_only_a_test_network_needs_no_key(tmp_path):
    with pytest.raises(KeystoreError, match="set TAILKEEPER_KEYSTORE_KEY"):
        opened(tmp_path, "")
    assert not contents(tmp_path)
    assert opened(tmp_path, "", False).address(MINT) == opened(tmp_path, "", False).address(MINT)


@pytest.mark.parametrize("key", ["", "short", NEW_KEY])
def test_a_wrong_key_says_what_to_set_and_changes_nothing(tmp_path, key):
    opened(tmp_path).address(MINT)
    before = contents(tmp_path)
    with pytest.raises(KeystoreError, match="TAILKEEPER_KEYSTORE_KEY"):
        opened(tmp_path, key, mainnet=False)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda own, _: b"",
        lambda own, _: own[:-9],
        lambda own, _: own[:90] + bytes([own[90] ^ 1]) + own[91:],
        lambda own, _: own[:90] + "é".encode() + own[91:],
        lambda own, _: own[:90] + b"\xff" + own[91:],
        lambda _, other: other,
    ],
)
def test_a_damaged_wallet_is_never_used_or_replaced(tmp_path, damage):
    keystore = opened(tmp_path)
    keystore.address(MINT), keystore.address(OTHER)
    own, other = (tmp_path / "keystore" / f"{mint}.wallet" for mint in (MINT, OTHER))
    own.write_bytes(damage(own.read_bytes(), other.read_bytes()))
    before = contents(tmp_path)
    for use in (
        lambda: keystore.address(MINT),
        lambda: keystore.keypair(MINT),
        lambda: keystore.change_key(NEW_KEY),
        lambda: keystore.back_up(tmp_path / "copy"),
    ):
        with pytest.raises(KeystoreError, match=f"{MINT}.wallet is damaged or missing: put it back"):
            use()
    assert contents(tmp_path) == before
    assert keystore.keypair(OTHER)


def test_a_lost_header_is_not_made_again_over_wallets(tmp_path):
    opened(tmp_path).address(MINT)
    (tmp_path / "keystore/keystore.json").unlink()
    with pytest.raises(KeystoreError, match=r"keystore\.json is damaged or missing"):
        opened(tmp_path)


def test_open_or_newer_files_and_false_mints_are_refused(tmp_path):
    keystore = opened(tmp_path)
    with pytest.raises(KeystoreError, match="not a mint"):
        keystore.address("../elsewhere")
    header = tmp_path / "keystore/keystore.json"
    header.write_text(json.dumps({"version": 2}))
    with pytest.raises(KeystoreError, match="newer Tailkeeper"):
        opened(tmp_path)
    header.chmod(0o644)
    with pytest.raises(KeystoreError, match="chmod 600"):
        opened(tmp_path)


def test_a_backup_restores_and_never_overwrites(tmp_path):
    keystore = opened(tmp_path / "data")
    address = keystore.address(MINT)
    assert keystore.back_up(tmp_path / "copy") == 1
    with pytest.raises(KeystoreError, match="exists"):
        keystore.back_up(tmp_path / "copy")
    shutil.copytree(tmp_path / "copy", tmp_path / "restored/keystore")
    assert opened(tmp_path / "restored").address(MINT) == address


def test_a_keeper_that_missed_a_change_of_key_makes_no_wallet(tmp_path):
    running = opened(tmp_path)
    address = running.address(MINT)
    opened(tmp_path).change_key(NEW_KEY)
    for mint in (MINT, OTHER):
        with pytest.raises(KeystoreError, match="key was changed"):
            running.address(mint)
    with pytest.raises(KeystoreError, match="does not open"):
        opened(tmp_path)
    assert opened(tmp_path, NEW_KEY).address(MINT) == address


@pytest.mark.parametrize("writes", range(4))
def test_a_change_of_key_that_is_cut_short_loses_no_wallet(tmp_path, monkeypatch, writes):
    keystore = opened(tmp_path)
    addresses = [keystore.address(mint) for mint in (MINT, OTHER)]
    write, allowed = files.write, list(range(writes))

    def until_the_disk_is_full(path, value):
        if not allowed:
            raise OSError(28, "No space left on device")
        allowed.pop()
        write(path, value)

    monkeypatch.setattr(files, "write", until_the_disk_is_full)
    with pytest.raises(KeystoreError, match="No space"):
        keystore.change_key(NEW_KEY)
    again = opened(tmp_path, NEW_KEY if writes else KEY)
    assert [again.address(mint) for mint in (MINT, OTHER)] == addresses
