"""Agave's own validator, which vouches for us as our local chain cannot. Run by `make test-validator`."""

import os
import shutil
import socket
from pathlib import Path
from types import SimpleNamespace

import pytest
from xprocess import ProcessStarter, XProcess

from tailkeeper_sdk.localnet.export import account_files
from tests.localnet.client import Client
from tests.operations.terminal import free_port


@pytest.fixture(scope="session")
def agave():
    found = shutil.which(os.environ.get("TAILKEEPER_TEST_VALIDATOR", "solana-test-validator"))
    if found is None:
        pytest.exit(
            "There is no solana-test-validator on PATH or at TAILKEEPER_TEST_VALIDATOR."
            " docs/operators.md says how to get it.",
            returncode=2,
        )
    return Path(found)


def _free_pair():
    """Its websocket is one port above its RPC."""
    while True:
        with socket.socket() as above:
            if above.connect_ex(("127.0.0.1", (port := free_port()) + 1)):
                return port


@pytest.fixture(scope="module")
def validator(agave, pytestconfig, tmpdir_factory):
    folder, port = tmpdir_factory.mktemp("validator"), _free_pair()
    accounts = Path(folder.mkdir("accounts"))
    for name, content in account_files():
        (accounts / name).write_bytes(content)
    chain = SimpleNamespace(url=f"http://127.0.0.1:{port}", ws_url=f"ws://127.0.0.1:{port + 1}")

    class Starter(ProcessStarter):
        timeout = 300
        terminate_on_interrupt = True
        args = (
            agave, "--bind-address", "127.0.0.1", "--quiet", "--ledger", folder / "ledger",
            "--account-dir", accounts, "--rpc-port", port,
            "--faucet-port", free_port(), "--gossip-port", free_port(),
        )  # fmt: skip

        def startup_check(self):
            try:
                return Client(chain).ask("getSlot").get("result", 0) > 0
            except OSError:
                return False

    manager = XProcess(pytestconfig, folder)
    manager.ensure("validator", Starter)
    (resources,) = manager.resources
    del pytestconfig._extlogfiles["validator"]  # or the plugin would read this log after it is closed
    yield chain
    resources.popen.kill()
    resources.popen.wait()
    resources.release()
