import pytest

from tests.trading.rig import Whale, running


@pytest.fixture(scope="session")
def whale(localnet):
    return Whale(localnet)


@pytest.fixture
async def rig(whale, tmp_path):
    async with running(whale, tmp_path) as rig:
        yield rig
