import pytest

from tests.localnet.fixtures import localnet, start_localnet  # noqa: F401
from tests.market.fakes import World


@pytest.fixture
def world():
    return World()
