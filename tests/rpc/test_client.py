import asyncio
import json
import time
from contextlib import asynccontextmanager

import pytest
from starlette.responses import Response, StreamingResponse

from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.rpc import (
    BadReply,
    HttpTransport,
    MethodRefused,
    NodeBehind,
    NoHistory,
    PreflightFailed,
    RateLimited,
    Rpc,
    Unreachable,
)
from tests.wire import node

PUMP = "6EF8rrecthR5Dkzon8Nwu78hRvfCKubJ14M5uBEwF6P"


@asynccontextmanager
async def scripted(*replies, **options):
    """A client of a node that gives those replies in turn, and the (time, params) of each request."""
    asked = []

    async def answer(method, params):
        asked.append((time.monotonic(), params))
        return replies[min(len(asked), len(replies)) - 1]

    async with node(answer) as url, Rpc.at(f"{url}/?api-key=SECRET", **options) as rpc:
        yield rpc, asked


def error(code, **more):
    return {"error": {"code": code, "message": "no", **more}}


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (error(-32002), NodeBehind),
        (error(-32005), NodeBehind),
        (error(-32016), NodeBehind),
        (
            error(-32002, data={"err": {"InstructionError": [0, {"Custom": 1}]}, "logs": None}),
            PreflightFailed,
        ),
        (error(-32011), NoHistory),
        (error(-32601), MethodRefused),
        (Response(status_code=403), MethodRefused),
        (Response(status_code=502), Unreachable),
        (Response(status_code=429), RateLimited),
        (Response(status_code=429, headers={"x-ratelimit-method-limit": "0"}), MethodRefused),
        (Response("<html>"), BadReply),
        (Response(b'{"result": "\xff"}'), BadReply),
        ({}, BadReply),
        ({"result": [1]}, BadReply),
    ],
)
async def test_each_fault_has_its_type_and_shows_no_url(reply, kind):
    async with scripted(reply, attempts=1) as (rpc, _):
        with pytest.raises(kind) as raised:
            await rpc.genesis_hash()
    assert "SECRET" not in str(raised.value)


async def test_an_overloaded_provider_is_asked_again(recorded):
    overloaded = json.loads((recorded / "accounts" / "largest_accounts_error.json").read_text())["body"]
    holdings = {"result": {"context": {"slot": 1}, "value": [{"address": "a", "amount": "12"}]}}
    async with scripted(overloaded, holdings) as (rpc, _):
        assert [holding.amount for holding in await rpc.largest_token_accounts("mint")] == [12]


async def test_retry_after_holds_back_every_caller():
    async with scripted(Response(status_code=429, headers={"retry-after": "1"}), {"result": 5}) as (
        rpc,
        asked,
    ):
        with pytest.raises(RateLimited):
            await rpc.send(b"never sent twice")
        assert await rpc.rent(0) == 5
    assert asked[1][0] - asked[0][0] >= 0.99


async def test_requests_keep_to_the_rate():
    async with scripted({"result": 5}, rate=20) as (rpc, asked):
        began = time.monotonic()
        await asyncio.gather(*(rpc.rent(0) for _ in range(6)))
    assert asked[-1][0] - began >= 0.24


async def test_a_reply_that_drips_meets_one_deadline():
    async def drip():
        while True:
            yield b" "
            await asyncio.sleep(0.02)

    async def answer(method, params):
        return StreamingResponse(drip())

    async with node(answer) as url, Rpc(HttpTransport(url, deadline_s=0.2), attempts=1) as rpc:
        with pytest.raises(Unreachable, match="TimeoutError"):
            await rpc.rent(0)


def test_an_address_without_a_scheme_is_named_as_the_fault():
    with pytest.raises(BadInput, match="must start with http"):
        Rpc.at("localhost:8899")


async def test_accounts_are_read_a_hundred_at_a_time_at_the_oldest_slot():
    pages = [
        {"result": {"context": {"slot": slot}, "value": [None] * size}} for slot, size in ((9, 100), (7, 1))
    ]
    async with scripted(*pages) as (rpc, asked):
        assert await rpc.accounts(["a"] * 101) == (7, [None] * 101)
        with pytest.raises(BadReply, match="left accounts out"):
            await rpc.accounts(["a", "b"])
    assert [len(params[0]) for _, params in asked] == [100, 1, 2]


async def test_signatures_are_paged_past_a_short_page():
    pages = [{"result": [{"signature": name, "slot": 1} for name in names]} for names in ("ab", "c", "")]
    async with scripted(*pages) as (rpc, asked):
        assert [row.signature async for row in rpc.signatures("address")] == list("abc")
    assert [params[1].get("before") for _, params in asked] == [None, "b", "c"]


@pytest.mark.parametrize("version", [0, 1])
async def test_a_recorded_transaction_gives_its_inner_calls_and_balances(recorded, version):
    reply = json.loads((recorded / "transactions" / "buy_v2.json").read_text())
    reply["result"]["version"] = version
    async with scripted(reply) as (rpc, asked):
        transaction = await rpc.transaction("signature")
    assert asked[0][1][1]["maxSupportedTransactionVersion"] == 1
    buy = next(transaction.invocations(PUMP))
    assert (buy.data[:8].hex(), buy.inner) == ("b817ee6167c5d33d", True)
    assert transaction.tokens_gained(buy.accounts[13], buy.accounts[1]) == int.from_bytes(
        buy.data[8:16], "little"
    )
    assert sum(map(transaction.lamports_gained, transaction.keys)) == -transaction.meta.fee
