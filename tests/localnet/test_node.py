import signal
import subprocess

import pytest
from solders.keypair import Keypair
from websockets.sync.client import connect

from tailkeeper_sdk.bundled import COMPANION, STARTER
from tailkeeper_sdk.companion.deployment import Deployment, program_data_address
from tailkeeper_sdk.localnet.binaries import pump_programs
from tailkeeper_sdk.localnet.genesis import ADMIN
from tailkeeper_sdk.pump.addresses import FEE_PROGRAM
from tests.localnet.client import CONFIRMED, SOL, Client, as_json, pay, request, until
from tests.localnet.fixtures import TAILKEEPER


def test_a_killed_chain_carries_on_with_all_that_it_confirmed(start_localnet):
    chain = start_localnet("--no-market", "--speed", 5000)
    rpc = Client(chain)
    wallet, genesis = rpc.wallet(), rpc("getGenesisHash")
    mint = rpc.launch(wallet, 10**12)
    unsent, sent = (rpc.signed(rpc.buying(wallet, mint, tokens), wallet) for tokens in (10**9, 10**10))
    started = rpc.now()
    until(lambda: rpc.now() > started + 1000)
    signature = rpc.submit(sent)["result"]
    landed, before = rpc.transaction(signature), rpc.curve(mint)
    chain.kill()

    rpc = Client(start_localnet("--no-market", data=chain.data))
    assert (rpc("getGenesisHash"), rpc.transaction(signature), rpc.curve(mint)) == (genesis, landed, before)
    assert rpc("getSlot", CONFIRMED) > landed["slot"]
    assert rpc.now() >= landed["blockTime"]
    assert rpc.submit(sent)["error"]["data"]["err"] == "AlreadyProcessed"
    rpc.submit(unsent)
    assert rpc.curve(mint).real_tokens == before.real_tokens - 10**9


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, "stdin"])
def test_it_stops_cleanly_with_a_stream_open(start_localnet, how):
    chain = start_localnet()
    with connect(chain.ws_url, proxy=None, max_queue=None) as socket:
        socket.send(as_json(request("slotSubscribe")))
        socket.recv(30)
        chain.process.stdin.close() if how == "stdin" else chain.process.send_signal(how)
        assert chain.process.wait(30) == 0


def test_a_blockhash_dies_at_its_last_valid_height(start_localnet):
    rpc = Client(start_localnet("--no-market", "--blockhash-life", 1))
    wallet = rpc.wallet()
    late, latest = rpc.signed([pay(wallet)], wallet), rpc("getLatestBlockhash", CONFIRMED)["value"]

    def is_dead():
        asked = [
            request("getBlockHeight", CONFIRMED),
            request("isBlockhashValid", latest["blockhash"], CONFIRMED),
        ]
        height, valid = (reply["result"] for reply in rpc.post(as_json(asked).encode()))
        assert valid["value"] == (height <= latest["lastValidBlockHeight"])
        return not valid["value"]

    until(is_dead)
    assert rpc.submit(late)["error"]["data"]["err"] == "BlockhashNotFound"
    assert rpc.status(rpc.submit(late, skipPreflight=True)["result"]) is None


def test_old_history_can_be_forgotten_without_letting_a_transaction_run_twice(start_localnet):
    rpc = Client(start_localnet("--no-market", "--keep-slots", 20))
    wallet, to = rpc.wallet(), Keypair().pubkey()
    sent = rpc.signed([pay(wallet, to, SOL)], wallet)
    signature = rpc.submit(sent)["result"]
    slot = rpc.status(signature)["slot"]
    while rpc("getSlot", CONFIRMED) < 510:
        rpc.wallet()
    assert rpc("getFirstAvailableBlock") > slot
    assert (rpc.transaction(signature), rpc.history(to)) == (None, [])
    assert rpc.error("getBlockTime", slot)["code"] == -32001
    rpc.submit(sent, skipPreflight=True)
    assert rpc.balance(to) == SOL


def test_a_program_is_placed_as_final(start_localnet, tmp_path):
    address, binary = Keypair().pubkey(), pump_programs()[FEE_PROGRAM]
    (tmp_path / "a=b.so").write_bytes(binary)
    rpc = Client(start_localnet("--no-market", "--program", f"{address}={tmp_path / 'a=b.so'}"))
    assert rpc.data(program_data_address(address))[12:] == bytes(33) + binary


def test_our_programs_are_there_from_genesis_with_a_funded_admin(localnet):
    rpc = Client(localnet)
    for program, authority in ((COMPANION, ADMIN.pubkey()), (STARTER, None)):
        placed = Deployment.from_bytes(rpc.data(program_data_address(program.id)))
        assert (placed.authority, placed.binary) == (authority, program.binary)
    assert rpc.balance(ADMIN.pubkey()) > 1000 * SOL


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--data", "{data}"], "another local chain is running"),
        (["--port", "{port}"], "cannot listen on port"),
        (["--data", "{junk}"], "cannot keep the chain in"),
        (["--program", "nonsense"], "takes ID=FILE"),
        (["--program", f"{FEE_PROGRAM}={{junk}}"], "not a program"),
        (["--tape", "{junk}"], "junk"),
    ],
)
def test_a_start_that_cannot_work_ends_with_its_cause(localnet, tmp_path, flags, cause):
    (tmp_path / "junk").write_text("junk\n")
    known = {"data": localnet.data, "port": localnet.address.split(":")[1], "junk": tmp_path / "junk"}
    command = [*TAILKEEPER, "localnet", "--port", "0", *(flag.format(**known) for flag in flags)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2
    assert cause in done.stderr
    assert "Traceback" not in done.stderr
