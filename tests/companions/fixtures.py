from contextlib import AsyncExitStack

import pytest

from tests.companions.rig import declarations, rigged


@pytest.fixture
async def start_rig(start_localnet, tmp_path):
    async with AsyncExitStack() as stack:

        async def start(declared=None, *flags, speed=40, **options):
            chain = start_localnet("--no-market", "--speed", speed, *flags)
            return await stack.enter_async_context(
                rigged(chain, tmp_path, speed, declared or declarations(), **options)
            )

        yield start
