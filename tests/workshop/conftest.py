import os

import pytest

from tailkeeper_sdk.bundled import COMPANION, STARTER
from tailkeeper_sdk.source import Source
from tailkeeper_sdk.toolchain.sandbox import NoSandbox, require_sandbox
from tailkeeper_sdk.toolchain.sandboxed import build_sandboxed
from tests.api.stand import site_chain, start_stand  # noqa: F401


@pytest.fixture(scope="session")
def bubblewrap():
    try:
        require_sandbox()
    except NoSandbox as lack:
        pytest.fail(str(lack)) if os.environ.get("CI") == "true" else pytest.skip(str(lack))


@pytest.fixture(scope="session")
def built_starter(bubblewrap):
    """The first build installs what later ones need, so that they can be given deadlines."""
    return build_sandboxed(Source.bundled(STARTER), script_id=STARTER.id, companion_id=COMPANION.id)
