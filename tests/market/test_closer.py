import json
from contextlib import aclosing

import pytest
from solders.pubkey import Pubkey

from tailkeeper.market.closer import CloserLook, promising
from tailkeeper.market.metadata import Gateways
from tailkeeper_sdk.pump.addresses import curve_address
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM, TOKEN_PROGRAMS, ata
from tests.market.fakes import SOL, http_server, new_mint, reply

PERCENT = 10**13
LARGEST = "getTokenLargestAccounts"


@pytest.fixture
def fetched():
    return []


@pytest.fixture
async def look(world, fetched):
    """Runs one round, with a judge whose score is the curve's virtual SOL."""

    async def answer(path, writer):
        fetched.append(path)
        writer.write(reply(b'{"telegram": "t.me/a"}'))

    async with http_server(answer) as url, aclosing(Gateways([url], world.clock)) as gateways:
        closer = CloserLook(
            world.market, world.rpc, gateways, lambda launch, _: launch.reserves.sol / SOL, world.clock
        )

        async def one_round(after=20):
            await world.poll(after)
            await closer.look()

        yield one_round


def give(world, launch, program, amount):
    owner, mint = Pubkey.from_string(launch.creator), Pubkey.from_string(launch.mint)
    data = bytes(mint) + bytes(owner) + amount.to_bytes(8, "little") + bytes(36) + b"\1"
    world.node.put(ata(owner, mint, program), data.ljust(165, b"\0"), program)


@pytest.mark.parametrize("program", TOKEN_PROGRAMS, ids=str)
async def test_the_creators_bag_is_found_under_either_token_program(world, look, program):
    holder, seller, mayhem = (world.launch(40, creator=new_mint(), mayhem=n == 2) for n in range(3))
    give(world, holder, program, 7 * PERCENT)
    give(world, mayhem, program, 7 * PERCENT)
    await look()
    assert (holder.dev_holds, seller.dev_holds, mayhem.dev_holds) == (0.07, 0, 0.035)


async def test_the_top_ten_leave_out_the_curve(world, look):
    launch = world.launch(40)
    mint = Pubkey.from_string(launch.mint)
    curve = {"address": str(ata(curve_address(mint), mint, TOKEN_2022_PROGRAM)), "amount": str(60 * PERCENT)}
    world.node.largest = [curve, *({"address": new_mint(), "amount": str(2 * PERCENT)} for _ in range(19))]
    await look()
    assert launch.top_share == 0.2


async def test_a_mayhem_coins_top_wallets_are_not_read(world, look):
    launch = world.launch(40, mayhem=True)
    await look()
    assert (launch.mayhem, launch.top_share, world.node.asked(LARGEST)) == (True, None, [])


async def test_rounds_keep_to_their_budget(world, look, fetched):
    launches = [
        world.launch(sol, creator=new_mint(), uri=f"ipfs://Qm{'a' * 44}/{sol}") for sol in range(30, 50)
    ]
    await look()
    assert [launch.dev_holds is not None for launch in launches] == [False] * 10 + [True] * 10
    assert [launch.socials for launch in launches[-4:]] == [None, *[("telegram",)] * 3]
    for _ in range(5):
        await look()
    assert len(fetched) == len(set(fetched)) == 10
    assert len(world.node.asked(LARGEST)) == 5
    await look()
    assert set(world.node.asked(LARGEST)) == {launch.mint for launch in launches[10:]}


async def test_an_unpromising_market_costs_nothing(world, look, fetched):
    world.launch(34, creator=new_mint(), uri=f"ipfs://Qm{'a' * 44}")
    await look()
    assert (len(world.node.calls), fetched) == (1, [])


async def test_a_provider_that_refuses_the_top_wallets_is_left_alone(world, look):
    launch = world.launch(40, creator=new_mint())
    world.node.faults[LARGEST] = {"code": -32601}
    await look()
    await look(after=200)
    assert (launch.top_share, launch.dev_holds, len(world.node.asked(LARGEST))) == (None, 0, 1)


async def test_an_overloaded_provider_is_asked_again_later(world, look, recorded):
    launch = world.launch(40)
    overloaded = json.loads((recorded / "accounts" / "largest_accounts_error.json").read_text())
    world.node.faults[LARGEST] = overloaded["body"]["error"]
    await look()
    assert launch.top_share is None
    world.node.faults.clear()
    world.node.largest = [{"address": new_mint(), "amount": str(PERCENT)}]
    await look(after=120)
    assert launch.top_share == 0.01


async def test_a_launch_is_judged_without_the_closer_looks_own_facts(world):
    launch = world.launch(40)
    await world.poll()
    launch.dev_holds = 0.5
    assert promising([launch], lambda seen, _: 0 if seen.dev_holds else 50, world.clock.time) == [launch]
