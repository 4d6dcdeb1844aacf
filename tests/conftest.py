import os
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["tests.localnet.fixtures", "tests.companions.fixtures", "tests.store.postgres"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def recorded():
    """The folder of recorded mainnet data, which is not part of the repository."""
    folder = Path(os.environ.get("TAILKEEPER_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        reason = f"no recorded data in {folder}: set TAILKEEPER_TEST_DATA"
        pytest.fail(reason) if os.environ.get("CI") == "true" else pytest.skip(reason)
    return folder.resolve()


@pytest.fixture(autouse=True)
def _no_settings_from_the_shell(monkeypatch):
    for name in os.environ:
        if name.startswith("TAILKEEPER_") and name != "TAILKEEPER_TEST_DATA":
            monkeypatch.delenv(name)
