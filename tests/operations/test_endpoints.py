import asyncio
from contextlib import asynccontextmanager

import pytest
from solders.keypair import Keypair
from starlette.responses import Response

from tailkeeper.chain import ChainSettings
from tailkeeper_sdk.localnet.genesis import CURVE_SETTINGS
from tailkeeper_sdk.rpc import HttpTransport, MethodRefused, PreflightFailed, Rpc, RpcError, Unreachable
from tailkeeper_sdk.rpc.failover import Failover
from tailkeeper_sdk.rpc.logs import LogStream
from tests.operations.servers import go_between
from tests.operations.terminal import free_port
from tests.wire import eventually, node


def error(code, data=None):
    return {"error": {"code": code, "message": "no", "data": data}}


class Node:
    def __init__(self, reply, genesis="ours"):
        self.reply, self.genesis, self.asked = reply, genesis, []

    async def __call__(self, method, _):
        if method == "getGenesisHash":
            return {"result": self.genesis}
        self.asked.append(method)
        return self.reply


@asynccontextmanager
async def pair(first, second, rest_s=30):
    async with (
        node(first) as one,
        node(second) as two,
        Rpc(Failover([HttpTransport(one), HttpTransport(two)], rest_s=rest_s), attempts=1) as rpc,
    ):
        yield rpc


@pytest.mark.parametrize(
    "fault",
    [Response(status_code=502), Response(status_code=429), Response(b"<html>"), error(-32005), error(-32016)],
)
async def test_a_failing_endpoint_is_passed_over_and_left_to_rest(fault):
    first = Node(fault)
    async with pair(first, Node({"result": 2})) as rpc:
        assert [await rpc.rent(0) for _ in range(3)] == [2, 2, 2]
    assert len(first.asked) == 1


async def test_the_first_endpoint_is_used_again_once_it_is_well():
    first = Node(Response(status_code=502))
    async with pair(first, Node({"result": 2}), rest_s=0.05) as rpc:
        assert await rpc.rent(0) == 2
        first.reply = {"result": 0}
        await asyncio.sleep(0.06)
        assert await rpc.rent(0) == 0


async def test_a_method_that_one_refuses_goes_to_the_other_and_is_refused_only_if_both_do():
    first, second = Node(error(-32601)), Node({"result": 2})
    async with pair(first, second) as rpc:
        assert await rpc.rent(0) == 2
        second.reply = Response(status_code=502)
        with pytest.raises(Unreachable):
            await rpc.rent(0)
        second.reply = error(-32601)
        with pytest.raises(MethodRefused):
            await rpc.rent(0)


async def test_an_answer_about_the_request_is_not_asked_for_twice():
    second = Node({"result": "signature"})
    async with pair(Node(error(-32002, {"err": "AccountNotFound"})), second) as rpc:
        with pytest.raises(PreflightFailed):
            await rpc.send(b"signed")
    assert second.asked == []


async def test_a_transaction_that_may_have_left_is_not_put_to_another_nodes_preflight():
    second = Node(error(-32002, {"err": "InsufficientFundsForFee"}))
    async with pair(Node(Response(status_code=504)), second) as rpc:
        with pytest.raises(Unreachable):
            await rpc.send(b"signed")
        assert second.asked == []
        second.reply = {"result": "signature"}
        assert await rpc.send(b"signed", preflight=False) == "signature"


async def test_an_endpoint_of_another_cluster_is_never_used():
    first, stranger = Node({"result": 1}), Node({"result": 2}, genesis="theirs")
    async with pair(first, stranger) as rpc:
        assert await rpc.rent(0) == 1
        first.reply = Response(status_code=502)
        with pytest.raises(RpcError):
            await rpc.rent(0)
    assert stranger.asked == []


async def test_the_setting_lists_endpoints_for_requests_and_for_the_websocket(localnet, caplog):
    settings = ChainSettings.load(rpc_url=f"http://127.0.0.1:{free_port()}/SECRET, {localnet.url}")
    async with settings.connect() as rpc:
        assert await rpc.rent(0) == 890_880
    live = []
    stream = LogStream(settings.ws_url, on_logs=print, on_live=lambda *state: live.append(state))
    stream.follow("11111111111111111111111111111111")
    task = asyncio.create_task(stream.run())
    await eventually(lambda: live)
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
    assert "RPC endpoint 1 failed" in caplog.text
    assert "SECRET" not in caplog.text


async def test_history_is_read_up_to_a_signature_that_the_node_does_not_know(localnet):
    wallet = Keypair()
    async with Rpc.at(localnet.url) as rpc:
        landed = await rpc.call("requestAirdrop", wallet.pubkey(), 10**9, shape=str)
        never_landed = str(wallet.sign_message(b""))
        assert [row.signature async for row in rpc.signatures(wallet.pubkey(), until=never_landed)] == [
            landed
        ]


async def test_the_bid_follows_the_accounts_that_traders_write_to(localnet):
    def busy(method, params):
        if method == "getRecentPrioritizationFees":
            fee = 70_000 if str(CURVE_SETTINGS.buyback_recipients[0]) in params[0] else 0
            return {"result": [{"slot": 1, "prioritizationFee": fee}]}
        return None

    async with (
        go_between(localnet, busy) as url,
        (settings := ChainSettings.load(rpc_url=url)).connect() as rpc,
    ):
        assert (await settings.sender(rpc).terms()).unit_price == 70_000
