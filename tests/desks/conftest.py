import pytest

from tailkeeper.store.database import Database


@pytest.fixture
def database():
    with Database.in_memory() as opened:
        yield opened
