import pytest

from tests.programs.world import World


@pytest.fixture
def world():
    return World()


@pytest.fixture
def coin(world):
    """The starter's, open, with 2 SOL in its pot."""
    return world.launch(world.approve())
