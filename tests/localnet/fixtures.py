"""Local chains for tests, each a process of its own on a free port.

`localnet` is the session's, with no market. `start_localnet(*flags, data=None)` starts one with those
flags of `tailkeeper localnet`, and stops it after the test. Pass an earlier chain's `data` to carry on.
"""

import re
import signal
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE, Popen

import pytest
from xprocess import ProcessStarter, XProcess

TAILKEEPER = [sys.executable, "-c", "from tailkeeper_cli.main import main; main()"]
READY = r"RPC http://(\S+)"


@dataclass
class Localnet:
    address: str
    data: Path
    log: Path
    process: Popen

    @property
    def url(self):
        return f"http://{self.address}"

    @property
    def ws_url(self):
        return f"ws://{self.address}"

    @property
    def feed_url(self):
        return f"ws://{self.address}/feed"

    def stop(self, how=signal.SIGTERM):
        """Returns the exit code."""
        self.process.send_signal(how)
        return self.process.wait(30)

    def kill(self):
        self.stop(signal.SIGKILL)


@contextmanager
def running(config, folder, flags, data=None):
    data = data or Path(folder, "data")

    class Starter(ProcessStarter):
        pattern = f"{READY}|^tailkeeper: |Error"
        timeout = 300  # the first start fetches pump.fun's programs
        args = (*TAILKEEPER, "localnet", "--port", 0, "--data", data, "--exit-with-stdin", *flags)
        popen_kwargs = {"stdin": PIPE}  # noqa: RUF012 (so that it cannot outlive a killed test run)

    # A manager in a folder of its own: the plugin's shared one would mix up xdist's workers.
    manager = XProcess(config, folder)
    _, log = manager.ensure("localnet", Starter)
    (resources,) = manager.resources
    del config._extlogfiles["localnet"]  # or the plugin would read this log after it is closed
    ready = re.search(READY, Path(log).read_text())
    assert ready, Path(log).read_text()
    chain = Localnet(ready[1], data, Path(log), resources.popen)
    try:
        yield chain
    finally:
        chain.kill()
        chain.process.stdin.close()
        resources.release()
    assert "Traceback" not in chain.log.read_text(), chain.log.read_text()


@pytest.fixture(scope="session")
def localnet(pytestconfig, tmpdir_factory):
    with running(pytestconfig, tmpdir_factory.mktemp("localnet"), ["--no-market"]) as chain:
        yield chain


@pytest.fixture
def start_localnet(pytestconfig, tmpdir_factory):
    with ExitStack() as stack:

        def start(*flags, data=None):
            return stack.enter_context(running(pytestconfig, tmpdir_factory.mktemp("localnet"), flags, data))

        yield start
