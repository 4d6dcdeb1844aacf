import struct
from base64 import b64decode

import pytest
from based58 import b58encode
from solders.address_lookup_table_account import ID as LOOKUP_PROGRAM
from solders.address_lookup_table_account import AddressLookupTableAccount
from solders.clock import Clock
from solders.compute_budget import set_compute_unit_limit, set_compute_unit_price
from solders.hash import Hash
from solders.instruction import Instruction
from solders.keypair import Keypair
from solders.message import MessageV0, MessageV1, TransactionConfig
from solders.pubkey import Pubkey
from solders.signature import Signature
from solders.sysvar import CLOCK
from solders.transaction import Transaction, VersionedTransaction

from tailkeeper_sdk.pump import curve, events
from tailkeeper_sdk.pump.maths import INITIAL_REAL_TOKENS
from tailkeeper_sdk.rpc import Rpc
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM, paying, readonly, writable
from tests.localnet.client import CONFIRMED, SOL, Client, pay, until

SIMULATED = {"encoding": "base64", **CONFIRMED}


@pytest.fixture
def rpc(localnet):
    return Client(localnet)


def test_a_transaction_is_confirmed_at_once_and_finalized_later(rpc):
    wallet, to = rpc.wallet(), Keypair().pubkey()
    signature = rpc.send([pay(wallet, to, SOL)], wallet)
    assert rpc.balance(to) == SOL
    slot = rpc.status(signature)["slot"]
    final = rpc("getBalance", to)
    assert final["value"] == (SOL if final["context"]["slot"] >= slot else 0)
    until(lambda: rpc.status(signature)["confirmationStatus"] == "finalized")
    assert rpc.balance(to, "finalized") == SOL
    assert slot <= rpc("getSlot") < rpc("getSlot", CONFIRMED)


def test_a_slot_that_was_shown_never_gains_a_transaction(rpc):
    wallet = rpc.wallet()
    shown = rpc("getSlot", CONFIRMED)
    assert rpc.status(rpc.send([pay(wallet)], wallet))["slot"] > shown


def test_the_same_bytes_run_once_however_much_happens_between(rpc):
    wallet, to = rpc.wallet(), Keypair().pubkey()
    sent = rpc.signed([pay(wallet, to, SOL)], wallet)
    rpc.submit(sent)
    for _ in range(40):
        rpc.wallet()
    assert rpc.submit(sent)["error"]["data"]["err"] == "AlreadyProcessed"
    assert rpc.submit(sent, skipPreflight=True)["result"] == str(sent.signatures[0])
    assert rpc.balance(to) == SOL


def test_preflight_refuses_with_the_programs_error_and_charges_nothing(rpc):
    wallet = rpc.wallet()
    mint = rpc.launch(wallet)
    before = rpc.balance(wallet.pubkey())
    error = rpc.submit(rpc.signed(rpc.buying(wallet, mint, 10**12, max_lamports=1), wallet))["error"]
    assert (error["code"], error["data"]["err"]) == (-32002, {"InstructionError": [1, {"Custom": 6002}]})
    assert error["message"].endswith("Error processing Instruction 1: custom program error: 0x1772")
    assert any("TooMuchSolRequired" in line for line in error["data"]["logs"])
    assert rpc.balance(wallet.pubkey()) == before


def test_without_preflight_a_failure_lands_and_pays_its_fee(rpc):
    wallet = rpc.wallet(SOL)
    signature = rpc.send([pay(wallet, lamports=2 * SOL)], wallet, skipPreflight=True)
    meta = rpc.transaction(signature)["meta"]
    assert meta["err"] == rpc.status(signature)["err"] == {"InstructionError": [0, {"Custom": 1}]}
    assert rpc.balance(wallet.pubkey()) == meta["postBalances"][0] == SOL - meta["fee"] == SOL - 5000


@pytest.mark.parametrize(
    ("fault", "err"),
    [("signature", "SignatureFailure"), ("blockhash", "BlockhashNotFound"), ("payer", "AccountNotFound")],
)
def test_what_cannot_land_is_refused_by_preflight_and_dropped_without_it(rpc, fault, err):
    wallet = Keypair() if fault == "payer" else rpc.wallet()
    blockhash = Hash.new_unique() if fault == "blockhash" else rpc.blockhash()
    sent = Transaction.new_signed_with_payer([pay(wallet)], wallet.pubkey(), [wallet], blockhash)
    if fault == "signature":
        sent = Transaction.populate(sent.message, [Signature.new_unique()])
    error = rpc.submit(sent)["error"]
    assert (error["code"], error["data"]["err"]) == (-32002, err)
    assert rpc.status(rpc.submit(sent, skipPreflight=True)["result"]) is None


def test_a_transaction_over_1232_bytes_is_refused(rpc):
    wallet = rpc.wallet()

    def of_size(size):
        padded = Instruction(Pubkey.default(), pay(wallet).data + bytes(size - 216), pay(wallet).accounts)
        sent = rpc.signed([padded], wallet)
        assert len(bytes(sent)) == size
        return rpc.submit(sent)

    assert "result" in of_size(1232)
    assert "too large" in of_size(1233)["error"]["message"]


def test_a_simulation_shows_the_accounts_that_would_result_and_changes_nothing(rpc):
    wallet, to = rpc.wallet(SOL), Keypair().pubkey()
    options = SIMULATED | {"accounts": {"addresses": [to, wallet.pubkey()]}}

    def simulated(lamports):
        sent = rpc.signed([pay(wallet, to, lamports)], wallet)
        return rpc("simulateTransaction", bytes(sent), options)["value"]

    assert [account["lamports"] for account in simulated(SOL // 2)["accounts"]] == [SOL // 2, SOL // 2 - 5000]
    assert [account["lamports"] for account in simulated(SOL - 5000)["accounts"]] == [SOL - 5000, 0]
    assert simulated(2 * SOL)["accounts"] == [None, None]
    assert (rpc.balance(to), rpc.balance(wallet.pubkey())) == (0, SOL)


def test_an_unsigned_transaction_simulates_with_a_replaced_blockhash(rpc):
    wallet = rpc.wallet()
    unsigned = bytes(Transaction.new_with_payer([pay(wallet)], wallet.pubkey()))
    options = SIMULATED | {"replaceRecentBlockhash": True}
    assert rpc("simulateTransaction", unsigned, SIMULATED)["value"]["err"] == "BlockhashNotFound"
    assert rpc("simulateTransaction", unsigned, options)["value"]["err"] is None
    assert rpc.error("simulateTransaction", unsigned, options | {"sigVerify": True})["code"] == -32602


@pytest.mark.parametrize("limit", [[], [set_compute_unit_limit(12_345)]])
def test_the_quoted_fee_is_the_fee_charged(rpc, limit):
    wallet = rpc.wallet()
    sent = rpc.signed([*limit, set_compute_unit_price(777_777), pay(wallet)], wallet)
    quoted = rpc("getFeeForMessage", bytes(sent.message), CONFIRMED)["value"]
    meta = rpc.transaction(rpc.submit(sent)["result"])["meta"]
    assert meta["preBalances"][0] - meta["postBalances"][0] - SOL // 10 == meta["fee"] == quoted > 5000


async def test_history_holds_the_inner_instructions_that_cut_logs_lose(rpc, localnet):
    wallet = rpc.wallet()
    mint = rpc.launch(wallet, INITIAL_REAL_TOKENS)
    migrate = curve.migrate(rpc.settings(), mint, wallet.pubkey(), TOKEN_2022_PROGRAM)
    rpc.send([set_compute_unit_limit(curve.MIGRATE_COMPUTE_UNITS), migrate], wallet)
    async with Rpc.at(localnet.url) as client:
        migration, launch = [await client.transaction(signature) for signature in rpc.history(mint)]
    assert launch.tokens_gained(str(wallet.pubkey()), str(mint)) == INITIAL_REAL_TOKENS
    assert events.LOG_TRUNCATED in migration.meta.log_messages
    (event,) = events.events_from_transaction(migration)
    assert (type(event), event.mint, event.timestamp) == (events.Migrated, str(mint), migration.block_time)


def test_signatures_page_newest_first(rpc):
    wallet, to = rpc.wallet(), Keypair().pubkey()
    sent = [rpc.send([pay(wallet, to)], wallet) for _ in range(6)][::-1]
    assert rpc.history(to) == sent
    assert rpc.history(to, limit=2, before=sent[1]) == sent[2:4]
    assert rpc.history(to, before=sent[0], until=sent[4]) == sent[1:4]
    unseen = CONFIRMED | {"before": Signature.new_unique()}
    assert rpc.error("getSignaturesForAddress", to, unseen)["code"] == -32020


def test_a_transaction_goes_in_as_base58_and_comes_back_as_base64(rpc):
    wallet = rpc.wallet()
    wire = bytes(rpc.signed([pay(wallet)], wallet))
    signature = rpc("sendTransaction", b58encode(wire).decode(), {"preflightCommitment": "confirmed"})
    assert b64decode(rpc.transaction(signature, encoding="base64")["transaction"][0]) == wire


def test_a_version_1_transaction_lands_and_is_shown_only_to_a_client_that_supports_it(rpc):
    wallet = rpc.wallet()
    config = TransactionConfig(compute_unit_limit=10_000, loaded_accounts_data_size_limit=100_000)
    message = MessageV1.try_compile(wallet.pubkey(), [pay(wallet)], rpc.blockhash(), config)
    signature = rpc.submit(VersionedTransaction(message, [wallet]))["result"]
    assert rpc.transaction(signature)["version"] == 1
    older = CONFIRMED | {"maxSupportedTransactionVersion": 0}
    assert rpc.error("getTransaction", signature, older)["code"] == -32015


def test_an_account_from_a_lookup_table_is_written_and_indexed(rpc):
    wallet, to = rpc.wallet(), Keypair().pubkey()
    me, slot = wallet.pubkey(), struct.pack("<Q", rpc("getSlot", CONFIRMED))
    table, bump = Pubkey.find_program_address([bytes(me), slot], LOOKUP_PROGRAM)
    accounts = [writable(table), paying(me), paying(me), readonly(Pubkey.default())]
    create, extend = bytes(4) + slot + bytes([bump]), struct.pack("<IQ", 2, 1) + bytes(to)
    rpc.send([Instruction(LOOKUP_PROGRAM, data, accounts) for data in (create, extend)], wallet)
    tables = [AddressLookupTableAccount(table, [to])]
    message = MessageV0.try_compile(me, [pay(wallet, to, SOL)], tables, rpc.blockhash())
    signature = rpc.submit(VersionedTransaction(message, [wallet]))["result"]
    assert rpc.transaction(signature)["meta"]["loadedAddresses"]["writable"] == [str(to)]
    assert (rpc.balance(to), rpc.history(to)) == (SOL, [signature])


def test_the_clock_at_finality_is_that_of_the_finalized_slot(rpc):
    reply = rpc("getAccountInfo", CLOCK, {"encoding": "base64"})
    clock = Clock.from_bytes(b64decode(reply["value"]["data"][0]))
    assert clock.slot == reply["context"]["slot"] < rpc("getSlot", CONFIRMED)
    assert clock.unix_timestamp == rpc("getBlockTime", clock.slot)
