from base64 import b64decode
from urllib.error import HTTPError

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from solders.keypair import Keypair
from solders.signature import Signature
from solders.sysvar import CLOCK

from tailkeeper_sdk.pump.addresses import GLOBAL, PUMP_PROGRAM
from tailkeeper_sdk.pump.maths import SUPPLY
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM, WSOL, ata
from tests.localnet.client import CONFIRMED, Client, as_json, pay, request, until

BASE64 = {"encoding": "base64", **CONFIRMED}


@pytest.fixture(scope="module")
def rpc(localnet):
    return Client(localnet)


@pytest.mark.parametrize(
    ("code", "method", "params"),
    [
        (-32601, "getNothing", []),
        (-32602, "getBalance", []),
        (-32602, "getBalance", ["not an address"]),
        (-32602, "getBalance", [7]),
        (-32602, "getSlot", [{"commitment": "sure"}]),
        (-32602, "getMultipleAccounts", [[GLOBAL] * 101]),
        (-32602, "getSignatureStatuses", [[Signature.default()] * 257]),
        (-32602, "getSignaturesForAddress", [GLOBAL, {"limit": 1001}]),
        (-32602, "getSignaturesForAddress", [GLOBAL, {"commitment": "processed"}]),
        (-32602, "getProgramAccounts", [PUMP_PROGRAM, {"filters": [{"dataSize": 1}] * 5}]),
        (-32602, "getTokenAccountBalance", [GLOBAL]),
        (-32602, "getTokenLargestAccounts", [GLOBAL]),
        (-32602, "getFeeForMessage", [""]),
        (-32602, "getFeeForMessage", [b"\1\2"]),
        (-32602, "sendTransaction", ["not base58: 0OIl"]),
        (-32602, "sendTransaction", [b"\1\2\3", {"encoding": "base64"}]),
        (-32600, "getAccountInfo", [GLOBAL]),
        (-32016, "getAccountInfo", [GLOBAL, {"minContextSlot": 10**12, **BASE64}]),
        (-32004, "getBlockTime", [10**12]),
        (-32603, "requestAirdrop", [Keypair().pubkey(), 1]),
    ],
)
def test_a_bad_request_gets_a_nodes_error(rpc, code, method, params):
    assert rpc.error(method, *params)["code"] == code


@pytest.mark.parametrize(
    ("body", "code"), [(b"{", -32700), (b"\xff", -32700), (b"[]", -32600), (b"7", -32600)]
)
def test_what_is_no_request_is_refused(rpc, body, code):
    assert rpc.post(body)["error"]["code"] == code


def test_a_request_over_50_kb_is_refused(rpc):
    with pytest.raises(HTTPError) as refusal:
        rpc.post(b" " * 52_000)
    with refusal.value as reply:
        assert reply.code == 413


def test_a_batch_is_answered_item_by_item_and_a_notification_not_at_all(rpc):
    batch = [request("getHealth"), {"jsonrpc": "2.0", "method": "getHealth"}, request("x") | {"id": "b"}]
    first, second = rpc.post(as_json(batch).encode())
    assert (first["result"], second["id"], second["error"]["code"]) == ("ok", "b", -32601)


@settings(max_examples=200)
@given(st.lists(st.tuples(st.integers(0, 214), st.integers(0, 255)), min_size=1, max_size=4))
def test_a_damaged_transaction_is_never_an_internal_error(rpc, edits):
    wallet = rpc.wallet()
    wire = bytearray(bytes(rpc.signed([pay(wallet)], wallet)))
    for at, byte in edits:
        wire[at] = byte
    for reply in (
        rpc.ask("simulateTransaction", bytes(wire), BASE64 | {"replaceRecentBlockhash": True}),
        rpc.ask("getFeeForMessage", bytes(wire[65:])),
    ):
        assert "result" in reply or reply["error"]["code"] == -32602


def test_the_clock_sysvar_is_that_of_the_slot_that_it_is_read_at(rpc):
    first = rpc("getSlot", CONFIRMED)
    until(lambda: rpc("getSlot", CONFIRMED) > first)
    reply = rpc("getAccountInfo", CLOCK, BASE64)
    clock, slot = b64decode(reply["value"]["data"][0]), reply["context"]["slot"]
    assert int.from_bytes(clock[:8], "little") == slot
    assert int.from_bytes(clock[32:], "little") == rpc("getBlockTime", slot)


def test_a_mints_holders_are_found_by_filter_owner_and_size(rpc):
    wallets = [rpc.wallet() for _ in range(3)]
    mint, other = rpc.launch(wallets[0]), rpc.launch(wallets[0], 10**9)
    for millions, wallet in enumerate(wallets, 1):
        rpc.send(rpc.buying(wallet, mint, millions * 10**12), wallet)
    amounts = [SUPPLY - 6 * 10**12, 3 * 10**12, 2 * 10**12, 10**12]

    filters = [{"memcmp": {"offset": 0, "bytes": mint}}, {"dataSize": 170}]
    options = BASE64 | {"filters": filters, "dataSlice": {"offset": 64, "length": 8}}
    rows = rpc("getProgramAccounts", TOKEN_2022_PROGRAM, options)
    assert {int.from_bytes(b64decode(row["account"]["data"][0]), "little") for row in rows} == set(amounts)
    assert [int(row["amount"]) for row in rpc("getTokenLargestAccounts", mint, CONFIRMED)["value"]] == amounts

    owner = wallets[0].pubkey()
    ours, others = (str(ata(owner, coin, TOKEN_2022_PROGRAM)) for coin in (mint, other))

    def owned(only):
        return {row["pubkey"] for row in rpc("getTokenAccountsByOwner", owner, only, BASE64)["value"]}

    assert owned({"programId": TOKEN_2022_PROGRAM}) == {ours, others}
    assert (owned({"mint": mint}), owned({"mint": WSOL})) == ({ours}, set())
    assert rpc("getTokenAccountBalance", ours, CONFIRMED)["value"]["uiAmountString"] == "1000000"
