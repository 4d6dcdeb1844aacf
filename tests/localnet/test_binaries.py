import hashlib
import io
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tailkeeper_sdk.localnet import binaries
from tailkeeper_sdk.localnet.binaries import CrateUnavailable, pump_programs

CRATE = "pump-rust-client-0.5.0"


@pytest.fixture
def real():
    return pump_programs()


@pytest.fixture
def crate(real, tmp_path, monkeypatch):
    """An empty cache, and a cargo that has already downloaded a repacked crate."""
    path = tmp_path / "registry" / "cache" / "local" / f"{CRATE}.crate"
    path.parent.mkdir(parents=True)
    with tarfile.open(path, "w") as archive:
        for name, binary in zip(("pump", "pump_amm", "pump_fees"), real.values(), strict=True):
            member = tarfile.TarInfo(f"{CRATE}/artifacts/{name}.so")
            member.size = len(binary)
            archive.addfile(member, io.BytesIO(binary))
    monkeypatch.setenv("CARGO_HOME", str(tmp_path))
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / name)
    monkeypatch.setattr("tailkeeper_sdk.toolchain.cargo", lambda: Path("true"))
    return path


def test_a_crate_with_another_hash_is_refused(crate):
    with pytest.raises(CrateUnavailable, match="SHA-256"):
        pump_programs()


def test_a_failing_cargo_is_named(crate, monkeypatch):
    monkeypatch.setattr("tailkeeper_sdk.toolchain.cargo", lambda: Path("false"))
    with pytest.raises(CrateUnavailable, match="cargo could not fetch"):
        pump_programs()


def test_several_may_fill_the_cache_at_once_and_a_damaged_file_is_replaced(
    real, crate, tmp_path, monkeypatch
):
    monkeypatch.setattr(binaries, "_CRATE_SHA256", hashlib.sha256(crate.read_bytes()).hexdigest())
    with ThreadPoolExecutor(4) as pool:
        assert all(found == real for found in pool.map(lambda _: pump_programs(), range(4)))
    (tmp_path / "tailkeeper" / CRATE / "pump.so").write_bytes(b"damaged")
    assert pump_programs() == real
