import json

import pytest
from solders.compute_budget import set_compute_unit_limit
from solders.keypair import Keypair
from websockets.sync.client import connect

from tailkeeper_sdk.pump import curve
from tailkeeper_sdk.pump.maths import INITIAL_REAL_TOKENS
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM
from tests.localnet.client import CONFIRMED, SOL, Client, as_json, pay, request


@pytest.fixture
def rpc(localnet):
    return Client(localnet)


@pytest.fixture
def socket(localnet):
    with connect(localnet.ws_url, proxy=None) as socket:
        yield socket


def receive(socket):
    return json.loads(socket.recv(30))


def ask(socket, method, *params):
    socket.send(as_json(request(method, *params)))
    return receive(socket)


def test_logs_come_for_the_address_asked_for_until_unsubscribed(rpc, socket):
    wallet, to = rpc.wallet(), Keypair().pubkey()
    number = ask(socket, "logsSubscribe", {"mentions": [to]}, CONFIRMED)["result"]
    rpc.send([pay(wallet)], wallet)
    signature = rpc.send([pay(wallet, to)], wallet)
    told = receive(socket)["params"]
    assert (told["subscription"], told["result"]["value"]["signature"]) == (number, signature)
    assert told["result"]["context"]["slot"] == rpc.status(signature)["slot"]
    assert ask(socket, "logsUnsubscribe", number)["result"] is True
    rpc.send([pay(wallet, to)], wallet)
    assert ask(socket, "logsUnsubscribe", number)["error"]["code"] == -32602


def test_a_signature_is_told_once_even_if_it_landed_before_the_subscription(rpc, socket):
    wallet = rpc.wallet()
    signature = rpc.send([pay(wallet)], wallet)
    number = ask(socket, "signatureSubscribe", signature, CONFIRMED)["result"]
    assert receive(socket)["params"]["result"]["value"] == {"err": None}
    assert "error" in ask(socket, "signatureUnsubscribe", number)


def test_a_finalized_account_is_shown_as_it_was_at_each_slot(rpc, socket):
    wallet, to = rpc.wallet(), Keypair().pubkey()
    ask(socket, "accountSubscribe", to, {"encoding": "base64"})
    for _ in range(3):
        rpc.send([pay(wallet, to, SOL)], wallet)
    assert [receive(socket)["params"]["result"]["value"]["lamports"] // SOL for _ in range(3)] == [1, 2, 3]


def test_the_feed_announces_a_launch_and_its_migration_in_pumpportals_fields(rpc, localnet, recorded):
    lines = (recorded / "feed" / "pumpportal_frames.jsonl").read_text().splitlines()
    real = [json.loads(json.loads(line)["raw"]) for line in lines]
    with connect(localnet.feed_url, proxy=None) as feed:
        for method in ("subscribeNewToken", "subscribeMigration"):
            feed.send(json.dumps({"method": method}))
            assert receive(feed) in real
        feed.send("junk")
        assert "errors" in receive(feed)
        wallet = rpc.wallet()
        mint = rpc.launch(wallet, INITIAL_REAL_TOKENS)
        migrate = curve.migrate(rpc.settings(), mint, wallet.pubkey(), TOKEN_2022_PROGRAM)
        rpc.send([set_compute_unit_limit(curve.MIGRATE_COMPUTE_UNITS), migrate], wallet)
        launch, migration = receive(feed), receive(feed)
    for frame in (launch, migration):
        assert frame["mint"] == str(mint)
        assert list(frame) in [list(known) for known in real if known.get("txType") == frame["txType"]]
    assert (launch["initialBuy"], round(launch["marketCapSol"], 1)) == (793_100_000, 410.9)
