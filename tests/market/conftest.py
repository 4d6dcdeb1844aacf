import pytest

from tests.market.fakes import World


@pytest.fixture
def world():
    return World()
