"""A plain client that shows the chain's replies as they are on the wire."""

import json
import time
from base64 import b64decode, b64encode
from urllib.request import Request, urlopen

from solders.hash import Hash
from solders.keypair import Keypair
from solders.system_program import transfer
from solders.transaction import Transaction

from tailkeeper_sdk.pump import curve
from tailkeeper_sdk.pump.accounts import Curve, Global
from tailkeeper_sdk.pump.addresses import GLOBAL, curve_address
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM, create_ata

SOL = 10**9
CONFIRMED = {"commitment": "confirmed"}


def request(method, *params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def as_json(value):
    return json.dumps(
        value, default=lambda item: b64encode(item).decode() if type(item) is bytes else str(item)
    )


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


def pay(wallet, to=None, lamports=SOL // 10):
    return transfer(
        {"from_pubkey": wallet.pubkey(), "to_pubkey": to or Keypair().pubkey(), "lamports": lamports}
    )


class Client:
    def __init__(self, chain):
        self.url = chain.url

    def post(self, body):
        with urlopen(Request(self.url, body, {"content-type": "application/json"}), timeout=30) as reply:
            return json.loads(reply.read() or "null")

    def ask(self, method, *params):
        return self.post(as_json(request(method, *params)).encode())

    def __call__(self, method, *params):
        reply = self.ask(method, *params)
        assert "result" in reply, reply
        return reply["result"]

    def error(self, method, *params):
        return self.ask(method, *params)["error"]

    def wallet(self, lamports=1000 * SOL):
        wallet = Keypair()
        self("requestAirdrop", wallet.pubkey(), lamports)
        return wallet

    def balance(self, address, commitment="confirmed"):
        return self("getBalance", address, {"commitment": commitment})["value"]

    def data(self, address):
        account = self("getAccountInfo", address, {"encoding": "base64", **CONFIRMED})["value"]
        return account and b64decode(account["data"][0])

    def curve(self, mint):
        return (data := self.data(curve_address(mint))) and Curve.from_bytes(data)

    def now(self):
        return self("getBlockTime", self("getSlot", CONFIRMED))

    def blockhash(self):
        return Hash.from_string(self("getLatestBlockhash", CONFIRMED)["value"]["blockhash"])

    def signed(self, instructions, *signers):
        return Transaction.new_signed_with_payer(instructions, signers[0].pubkey(), signers, self.blockhash())

    def submit(self, transaction, **options):
        options = {"encoding": "base64", "preflightCommitment": "confirmed", **options}
        return self.ask("sendTransaction", bytes(transaction), options)

    def send(self, instructions, *signers, **options):
        reply = self.submit(self.signed(instructions, *signers), **options)
        assert "result" in reply, reply
        return reply["result"]

    def status(self, signature):
        return self("getSignatureStatuses", [signature], {"searchTransactionHistory": True})["value"][0]

    def transaction(self, signature, **options):
        return self(
            "getTransaction", signature, {"maxSupportedTransactionVersion": 1, **CONFIRMED, **options}
        )

    def history(self, address, **options):
        return [row["signature"] for row in self("getSignaturesForAddress", address, CONFIRMED | options)]

    def settings(self):
        return Global.from_bytes(self.data(GLOBAL))

    def buying(self, wallet, mint, tokens, max_lamports=100 * SOL):
        who = (mint, wallet.pubkey(), TOKEN_2022_PROGRAM)
        return [
            create_ata(wallet.pubkey(), wallet.pubkey(), mint, TOKEN_2022_PROGRAM),
            curve.buy(self.settings(), *who, tokens=tokens, max_lamports=max_lamports),
        ]

    def launch(self, wallet, tokens=0):
        key = Keypair()
        create = curve.create(key.pubkey(), wallet.pubkey(), wallet.pubkey(), "Test coin", "TEST", "")
        self.send([create, *(self.buying(wallet, key.pubkey(), tokens) if tokens else ())], wallet, key)
        return key.pubkey()
