import pytest

from tailkeeper.models.service import Models
from tailkeeper.store.database import Database
from tests.models.provider import providing


@pytest.fixture
def database():
    with Database.in_memory() as database:
        yield database


@pytest.fixture(params=["chat", "systemone"])
async def provider(request):
    async with providing(request.param) as provider:
        yield provider


@pytest.fixture
async def models(provider, database):
    async with Models(provider.settings(), database) as models:
        yield models
