from functools import cache

import pytest

from tailkeeper.keystore import keystore
from tailkeeper.trading.settings import TradingSettings
from tests.api.stand import standing
from tests.trading.rig import LIVE, Rig, Whale, running


@pytest.fixture(autouse=True)
def _stretch_each_key_once(monkeypatch):
    monkeypatch.setattr(keystore, "_wrapper", cache(keystore._wrapper))


@pytest.fixture(scope="session")
def whale(localnet):
    return Whale(localnet)


@pytest.fixture
async def rig(whale, tmp_path):
    async with running(whale, tmp_path) as rig:
        yield rig


@pytest.fixture
async def live(localnet, whale, tmp_path):
    """A whole keeper with its site, on which devs may arm their desks."""
    settings = TradingSettings.load(**LIVE)
    async with standing(localnet, tmp_path, speed=5, demo=True, desks=settings) as stand:
        stand.rig = Rig(whale, stand.database, stand.keeper.clock, settings, stand.keeper.trading)
        yield stand
