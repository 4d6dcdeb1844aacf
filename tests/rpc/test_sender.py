import asyncio

import pytest
from solders.instruction import Instruction
from solders.keypair import Keypair
from solders.system_program import transfer

from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.localnet.genesis import ADMIN
from tailkeeper_sdk.rpc import Expired, PreflightFailed, Rpc, Sender
from tailkeeper_sdk.rpc.logs import LogStream
from tests.companions.rig import Meddler, rpc_error
from tests.wire import eventually, node


def pay(to, lamports=10**9):
    return [transfer({"from_pubkey": ADMIN.pubkey(), "to_pubkey": to, "lamports": lamports})]


@pytest.fixture
async def rpc(localnet):
    async with Rpc.at(localnet.url) as rpc:
        yield rpc


async def test_equal_requests_each_land_and_the_same_bytes_land_once(rpc):
    sender, to = Sender(rpc, poll_s=0.02), Keypair().pubkey()
    await asyncio.gather(*(sender.run(pay(to), ADMIN) for _ in range(300)))
    signed = await sender.sign(pay(to), ADMIN)
    first, again = await sender.land(signed), await sender.land(signed)
    assert first == again
    assert await rpc.balance(to) == 301 * 10**9


async def test_a_failure_is_refused_before_it_costs_and_reported_if_it_lands(rpc):
    sender = Sender(rpc, poll_s=0.02)
    signed = await sender.sign(pay(Keypair().pubkey(), 2**63), ADMIN)
    with pytest.raises(PreflightFailed):
        await sender.land(signed)
    assert (await sender.land(signed, sent_before=True)).err == {"InstructionError": [2, {"Custom": 1}]}


@pytest.mark.parametrize("reply", [b"<html>", rpc_error(-32000)])
async def test_a_send_that_is_not_plainly_refused_is_seen_through(localnet, reply):
    async def garble(method, params, forward):
        true = await forward()
        return reply if method == "sendTransaction" else true

    wire, to = Meddler(localnet.url), Keypair().pubkey()
    wire.meddle = garble
    async with Rpc(wire) as rpc:
        await Sender(rpc, poll_s=0.02).run(pay(to), ADMIN)
        assert await rpc.balance(to) == 10**9


async def test_a_transaction_whose_blockhash_died_expires(start_localnet):
    async with Rpc.at(start_localnet("--no-market", "--blockhash-life", 0.2).url) as rpc:
        sender = Sender(rpc, poll_s=0.02)
        signed = await sender.sign(pay(Keypair().pubkey()), ADMIN)

        async def dead():
            return (await rpc.progress()).block_height > signed.last_valid_height

        await eventually(dead)
        with pytest.raises(Expired):
            await sender.land(signed)


async def test_too_many_bytes_are_refused_before_sending(rpc):
    with pytest.raises(BadInput, match="at most 1232"):
        await Sender(rpc).sign([Instruction(Keypair().pubkey(), bytes(1200), [])], ADMIN)


@pytest.mark.parametrize(("recent", "price"), [([], 0), ([0, 10, 20, 30], 30), ([10**9] * 4, 500)])
async def test_the_priority_fee_follows_recent_blocks_up_to_its_cap(recent, price):
    async def answer(method, params):
        if method == "getLatestBlockhash":
            return {
                "result": {
                    "context": {"slot": 1},
                    "value": {"blockhash": "1" * 32, "lastValidBlockHeight": 9},
                }
            }
        return {"result": [{"slot": 1, "prioritizationFee": fee} for fee in recent]}

    async with node(answer) as url, Rpc.at(url) as rpc:
        assert (await Sender(rpc, max_unit_price=500).terms()).unit_price == price


async def test_a_log_stream_marks_its_gap_and_subscribes_again(start_localnet):
    chain, to, seen = start_localnet("--no-market"), Keypair().pubkey(), []
    stream = LogStream(
        chain.ws_url,
        on_logs=lambda _, slot, logs: seen.append(logs.signature),
        on_live=lambda _, live: seen.append(live),
    )
    stream.follow(str(to))
    task = asyncio.create_task(stream.run())
    await eventually(lambda: seen == [True])
    chain.kill()
    chain = start_localnet("--no-market", "--port", chain.address.split(":")[1], data=chain.data)
    await eventually(lambda: seen == [True, False, True], 90)
    async with Rpc.at(chain.url) as rpc:
        signature = await Sender(rpc).run(pay(to), ADMIN)
    await eventually(lambda: seen[3:] == [signature])
    task.cancel()
    await asyncio.wait([task])
