import socket
import subprocess
from pathlib import Path

import psutil
import pytest

from tailkeeper.workshop.confined import Request
from tailkeeper_sdk.bundled import COMPANION, STARTER
from tailkeeper_sdk.toolchain import BuildFailed, sandbox
from tailkeeper_sdk.toolchain.sandbox import Limits, NoSandbox, OverLimit
from tailkeeper_sdk.toolchain.sandboxed import build_sandboxed
from tests.workshop.samples import FILES, with_code

pytestmark = pytest.mark.usefixtures("bubblewrap")
BASH = Path("/bin/bash")


def run(script, files=None, **limits):
    mounts = sandbox.readable({"/bash": BASH, **sandbox.libraries_of([BASH]), **(files or {})})
    return sandbox.run(script, mounts=mounts, environment={}, limits=Limits(**limits))


def build(source):
    return build_sandboxed(source, script_id=STARTER.id, companion_id=COMPANION.id)


def test_it_reads_only_what_it_is_given_and_changes_none_of_it(tmp_path, monkeypatch):
    canary = tmp_path / "canary"
    canary.write_text("sings")
    monkeypatch.setenv("CANARY", "sings")
    assert run("cat /given/canary", {"/given": tmp_path}).result == b"sings"
    assert "No such file" in run(f"cat {canary}").log
    assert run('echo "${CANARY-unset}"').result == b"unset\n"
    assert "Read-only" in run("echo > /given/canary", {"/given": tmp_path}).log
    assert "Read-only" in run("echo > /elsewhere").log
    assert set(run("echo /*").result.split()) <= {
        b"/bash",
        b"/dev",
        b"/lib",
        b"/lib64",
        b"/tools",
        b"/usr",
        b"/work",
    }
    assert canary.read_text() == "sings"


def test_it_cannot_reach_a_server_that_this_machine_can():
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]}"
        subprocess.run([BASH, "-c", connect], check=True)
        assert "Connection refused" in run(f"/bash -c '{connect}'").log


@pytest.mark.parametrize(
    ("script", "limits", "why"),
    [
        ("while :; do :; done & while :; do :; done", {"seconds": 0.3}, "took over 0.3 s"),
        ("while :; do echo noise >&2; done", {"log_bytes": 1000}, "log went over 1,000 bytes"),
        ("while :; do echo noise; done", {"result_bytes": 1000}, "result went over 1,000 bytes"),
    ],
)
def test_a_script_past_a_limit_is_stopped_with_all_that_it_started(script, limits, why, tmp_path):
    with pytest.raises(OverLimit, match=why) as stopped:
        run(f"{script} # {tmp_path}", **limits)
    assert len(stopped.value.log) <= 1000
    left = [each for each in psutil.process_iter(["cmdline"]) if str(tmp_path) in str(each.info["cmdline"])]
    psutil.wait_procs(left, timeout=1)
    assert not [each for each in left if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]


def test_its_disk_is_capped():
    assert "No space left" in run("cat /bash /bash /bash /bash > big", disk_mib=1).log


def test_without_bubblewrap_nothing_is_built(monkeypatch, tmp_path):
    (tmp_path / "cc").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(NoSandbox, match="bubblewrap is not installed"):
        build(with_code(""))
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho no user namespaces >&2; exit 1")
    (tmp_path / "bwrap").chmod(0o755)
    with pytest.raises(NoSandbox, match="does not work here: no user namespaces"):
        build(with_code(""))


def test_it_builds_the_bytes_that_the_toolchain_does(built_starter):
    assert built_starter == (STARTER.binary, "")


def test_trials_in_the_sandbox_give_what_they_give_outside_and_have_a_deadline():
    trials = Request("starter", FILES, STARTER.binary, str(STARTER.id), str(COMPANION.id), COMPANION.binary)
    assert trials.gather_confined(Limits()) == trials.gather()
    with pytest.raises(OverLimit, match=r"took over 0\.01 s"):
        trials.gather_confined(Limits(seconds=0.01))


def test_a_compile_that_needs_too_much_memory_fails():
    with pytest.raises(BuildFailed, match="needed over 3,072 MiB"):
        build(
            with_code(
                "pub const HUGE: usize = [1u8; 1 << 33].len();\npub const ALL: [u8; 1 << 33] = [1; 1 << 33];"
            )
        )
