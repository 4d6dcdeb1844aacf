import secrets

import pytest
from solders.keypair import Keypair
from solders.system_program import transfer

from tailkeeper_sdk.bundled import STARTER
from tailkeeper_sdk.companion.deployment import Deployment, program_data_address
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.loader import Cost, Deploy
from tailkeeper_sdk.localnet.genesis import ADMIN
from tailkeeper_sdk.rpc import Rpc, Sender
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL as SOL


class Operator:
    def __init__(self, rpc):
        self.rpc, self.sender = rpc, Sender(rpc, poll_s=0.02)
        self.key, self.seed = Keypair(), secrets.token_hex(16)

    def job(self, binary=STARTER.binary):
        return Deploy(self.rpc, self.sender, self.key, self.seed, binary)

    async def fund(self, lamports, to=None):
        gift = {"from_pubkey": ADMIN.pubkey(), "to_pubkey": to or self.key.pubkey(), "lamports": lamports}
        await self.sender.run([transfer(gift)], ADMIN)

    async def balance(self):
        return await self.rpc.balance(self.key.pubkey())

    async def deployed(self):
        return Deployment.from_bytes((await self.rpc.account(program_data_address(self.job().program))).data)


@pytest.fixture
async def operator(localnet):
    async with Rpc.at(localnet.url) as rpc:
        yield Operator(rpc)


async def test_the_stated_cost_is_what_a_final_deployment_takes(operator):
    cost, kept = await operator.job().cost(), await operator.rpc.rent(0)
    await operator.fund(cost.total + kept)
    await operator.job().run(final=True)
    deployed = await operator.deployed()
    assert (deployed.binary, deployed.authority) == (STARTER.binary, None)
    assert kept <= await operator.balance() < kept + cost.fees // 10
    assert await operator.job().cost() == Cost(0, 0)


async def test_a_deployment_that_was_cut_short_carries_on_and_can_be_made_final_later(operator):
    def stop_halfway(done, total):
        if done > total // 2:
            raise InterruptedError

    await operator.fund(5 * SOL)
    await operator.fund(SOL // 1000, to=operator.job().program)  # a stranger's gift must not block it
    whole = await operator.job().cost()
    with pytest.raises(InterruptedError):
        await operator.job().run(final=False, on_progress=stop_halfway)
    rest = await operator.job().cost()
    assert rest.rent < SOL // 500
    assert 0 < rest.fees < whole.fees * 0.7

    await operator.job().run(final=False)
    assert (await operator.deployed()).authority == operator.key.pubkey()
    with pytest.raises(BadInput, match="already holds another binary"):
        await operator.job(STARTER.binary + b"more").run(final=True)
    await operator.job().run(final=True)
    assert (await operator.deployed()).authority is None


async def test_nothing_is_spent_on_a_deployment_that_cannot_finish(operator):
    await operator.fund(SOL // 10)
    with pytest.raises(BadInput, match=r"has 0\.1000 SOL, and this needs"):
        await operator.job().run(final=True)
    await operator.fund(5 * SOL)
    await operator.fund(SOL // 1000, to=program_data_address(operator.job().program))
    with pytest.raises(BadInput, match="somebody has funded its data account"):
        await operator.job().run(final=True)
    assert await operator.balance() == 5 * SOL + SOL // 10
