import os

import pytest
from hypothesis import settings

from benchmarks.recorded import FOLDER, MISSING
from tailkeeper_sdk.localnet.fpu import clear_fpu

pytest_plugins = ["tests.localnet.fixtures", "tests.companions.fixtures", "tests.store.postgres"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def recorded():
    """The folder of recorded mainnet data, which is not part of the repository."""
    if not FOLDER.is_dir():
        pytest.fail(MISSING) if os.environ.get("CI") == "true" else pytest.skip(MISSING)
    return FOLDER


@pytest.fixture(autouse=True)
def _no_settings_from_the_shell(monkeypatch):
    for name in os.environ:
        if name.startswith("TAILKEEPER_") and name != "TAILKEEPER_TEST_DATA":
            monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def _nothing_left_by_an_earlier_tests_litesvm():
    clear_fpu()
