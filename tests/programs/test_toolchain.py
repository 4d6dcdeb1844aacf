import os
import platform

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from solders.instruction import Instruction

from tailkeeper_sdk import toolchain
from tailkeeper_sdk.bundled import STARTER
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.localnet.genesis import place_program
from tailkeeper_sdk.toolchain import install
from tests.programs.svm import compiled
from tests.programs.world import World

WIDE = st.integers(0, 128).flatmap(
    lambda bits: st.integers(max(0, 2**bits - 3), 2**bits - 1) | st.integers(0, 2**bits - 1)
)


def signed(value, bits):
    return value - (value >> (bits - 1) << bits)


def test_compiled_arithmetic_equals_pythons():
    """Rust and LLVM disagree on how 128-bit results return, and only the toolchain's builtins mend that."""
    world = World(initialize=False)
    probe = world.key("probe")
    place_program(world.svm, probe, compiled("arithmetic"))

    @settings(max_examples=500)
    @given(WIDE, WIDE)
    def check(a, b):
        x, y = a % 2**64, b % 2**64
        wide = [
            a + b,
            a - b,
            a * b,
            a * b * (a * b < 2**128),
            b and a // b,
            b and a % b,
            a << y % 128,
            a >> y % 128,
        ]
        narrow = [x * y, min(x * y, 2**64 - 1), y and x // y, y and x % y]
        others = [
            signed(a, 128) < signed(b, 128),
            signed(x, 64) < signed(y, 64),
            min(int(float(x) * y), 2**64 - 1),
        ]
        result = world.send(Instruction(probe, a.to_bytes(16, "little") + b.to_bytes(16, "little"), []))
        expected = b"".join((value % 2**128).to_bytes(16, "little") for value in wide + narrow + others)
        assert result.return_data().data == expected

    check()


def test_a_system_that_is_not_served_is_told_what_to_do(monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    with pytest.raises(toolchain.ToolchainUnavailable, match="anchor build"):
        toolchain.build(STARTER.source)


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        (None, "cannot read"),
        ("[package", "cannot read"),
        ("package = 1", "package name"),
        ('[package]\nname = "../up"', "package name"),
        ('[package]\nname = "agent-script"', "package name"),
        ('\ufeff[package]\r\nname = "mine"\r\n', "no src folder"),
    ],
)
def test_a_folder_that_is_no_crate_is_refused_before_anything_is_installed(tmp_path, manifest, cause):
    if manifest:
        (tmp_path / "Cargo.toml").write_text(manifest)
    with pytest.raises(BadInput, match=cause):
        toolchain.build(tmp_path)


def test_the_users_own_cargo_is_used_where_there_is_one(tmp_path, monkeypatch):
    (tmp_path / "cargo").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert toolchain.cargo() == tmp_path / "cargo"


def test_the_users_compiler_settings_do_not_reach_a_build(tmp_path, monkeypatch):
    monkeypatch.setattr(install, "rust", lambda: tmp_path)
    for name in ("RUSTFLAGS", "RUSTC_WRAPPER", "CARGO_PROFILE_RELEASE_LTO", "CARGO_HOME"):
        monkeypatch.setenv(name, "theirs")
    environment = install.rust_environment()
    assert [name for name, value in environment.items() if value == "theirs"] == ["CARGO_HOME"]
    assert environment["PATH"].split(os.pathsep)[0] == str(tmp_path / "bin")
