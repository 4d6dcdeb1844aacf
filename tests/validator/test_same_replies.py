"""The same requests go to our local chain and to Agave. What differs between any two runs is blanked."""

import json
import re
from base64 import b64decode

import pytest
import zstandard
from based58 import b58decode
from solders.hash import Hash
from solders.message import MessageV0
from solders.transaction import Transaction, VersionedTransaction
from websockets.sync.client import connect

from tailkeeper_sdk.anchor import EVENT_CALL
from tailkeeper_sdk.localnet.genesis import local_key
from tailkeeper_sdk.pump import curve
from tailkeeper_sdk.pump.addresses import GLOBAL, curve_address
from tailkeeper_sdk.sysvars import SBPF_V3
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM, WSOL, ata
from tests.localnet.client import CONFIRMED, SOL, as_json, pay, request
from tests.validator.client import Patient

WALLET, MINT_KEY, NOBODY = local_key("wallet"), local_key("mint"), local_key("nobody")
ME, MINT, ABSENT = WALLET.pubkey(), MINT_KEY.pubkey(), NOBODY.pubkey()
HELD, UNSEEN = ata(ME, MINT, TOKEN_2022_PROGRAM), NOBODY.sign_message(b"")
BASE64 = {"encoding": "base64", **CONFIRMED}
SEND = {"encoding": "base64", "preflightCommitment": "confirmed"}
OF_MINT = {"memcmp": {"offset": 0, "bytes": MINT}}
VARYING = {
    "slot", "absoluteSlot", "slotIndex", "contextSlot", "blockTime", "blockHeight", "lastValidBlockHeight",
    "blockhash", "recentBlockhash", "signature", "signatures", "confirmations", "confirmationStatus",
    "transactionCount", "feature-set", "subscription", "rentEpoch",
}  # fmt: skip
LACKING = {"costUnits", "loadedAccountsDataSize", "transactionIndex"}  # as docs/localnet.md says


class Scene(Patient):
    """A coin, a buy, a failed buy and a version 0 transfer, by the same keys on each chain."""

    def __init__(self, chain):
        super().__init__(chain)
        self.ws_url = chain.ws_url
        self.wallet(100 * SOL, WALLET)
        if short := SOL - self.balance(WSOL):  # a validator's own mint of wrapped SOL holds that much
            self.confirmed(self("requestAirdrop", WSOL, short, CONFIRMED))
        self.created = self.send([curve.create(MINT, ME, ME, "Test coin", "TEST", "")], WALLET, MINT_KEY)
        self.buy = self.signed(self.buying(WALLET, MINT, 10**13), WALLET)
        self.bought = self.confirmed(self.submit(self.buy)["result"])
        self.failed = self.confirmed(self.submit(self.too_dear(1), skipPreflight=True)["result"])
        message = MessageV0.try_compile(ME, [pay(WALLET, MINT)], [], self.blockhash())
        self.version_0 = self.confirmed(self.submit(VersionedTransaction(message, [WALLET]))["result"])

    def too_dear(self, most=2):
        return self.signed(self.buying(WALLET, MINT, 10**13, most), WALLET)

    def transfer(self, lamports=SOL, payer=WALLET):
        return self.signed([pay(payer, ABSENT, lamports)], payer)

    def stale(self):
        return Transaction.new_signed_with_payer([pay(WALLET, ABSENT)], ME, [WALLET], Hash.default())

    def forged(self):
        return Transaction.populate(self.transfer().message, [UNSEEN])


REQUESTS = {
    "an unknown method": lambda s: ["getNothing"],
    "health": lambda s: ["getHealth"],
    "version": lambda s: ["getVersion"],
    "epoch": lambda s: ["getEpochInfo", CONFIRMED],
    "blockhash": lambda s: ["getLatestBlockhash", CONFIRMED],
    "a live blockhash": lambda s: ["isBlockhashValid", s.blockhash(), CONFIRMED],
    "a dead blockhash": lambda s: ["isBlockhashValid", Hash.default(), CONFIRMED],
    "a block to come": lambda s: ["getBlockTime", 10**9],
    "rent": lambda s: ["getMinimumBalanceForRentExemption", 165],
    "a fee": lambda s: ["getFeeForMessage", bytes(s.transfer().message), CONFIRMED],
    "too many locks": lambda s: ["getRecentPrioritizationFees", [ME] * 129],
    "a balance": lambda s: ["getBalance", ME, CONFIRMED],
    "a bad address": lambda s: ["getBalance", "nonsense"],
    "no parameters": lambda s: ["getBalance"],
    "a slot to come": lambda s: ["getBalance", ME, {"minContextSlot": 10**9}],
    "accounts": lambda s: ["getMultipleAccounts", [ME, ABSENT, MINT, HELD, curve_address(MINT)], BASE64],
    "the feature": lambda s: ["getAccountInfo", SBPF_V3, BASE64],
    "no accounts": lambda s: ["getMultipleAccounts", [], BASE64],
    "too many accounts": lambda s: ["getMultipleAccounts", [ME] * 101, BASE64],
    "a slice": lambda s: ["getAccountInfo", MINT, BASE64 | {"dataSlice": {"offset": 36, "length": 9}}],
    "compressed": lambda s: ["getAccountInfo", MINT, CONFIRMED | {"encoding": "base64+zstd"}],
    "too long for base58": lambda s: ["getAccountInfo", GLOBAL, CONFIRMED],
    "holders": lambda s: ["getProgramAccounts", TOKEN_2022_PROGRAM, BASE64 | {"filters": [OF_MINT]}],
    "holders by size": lambda s: [
        "getProgramAccounts",
        TOKEN_2022_PROGRAM,
        BASE64 | {"filters": [OF_MINT, {"dataSize": 165}]},
    ],
    "too many filters": lambda s: ["getProgramAccounts", TOKEN_2022_PROGRAM, {"filters": [OF_MINT] * 5}],
    "largest holders": lambda s: ["getTokenLargestAccounts", MINT, CONFIRMED],
    "holders of no mint": lambda s: ["getTokenLargestAccounts", ABSENT, CONFIRMED],
    "supply": lambda s: ["getTokenSupply", MINT, CONFIRMED],
    "a token balance": lambda s: ["getTokenAccountBalance", HELD, CONFIRMED],
    "a wallet's tokens": lambda s: ["getTokenAccountsByOwner", ME, {"mint": MINT}, BASE64],
    "statuses": lambda s: ["getSignatureStatuses", [s.bought, s.failed, UNSEEN]],
    "too many statuses": lambda s: ["getSignatureStatuses", [UNSEEN] * 257],
    "history": lambda s: ["getSignaturesForAddress", MINT, CONFIRMED],
    "no history": lambda s: ["getSignaturesForAddress", ABSENT, CONFIRMED],
    "history before": lambda s: ["getSignaturesForAddress", MINT, CONFIRMED | {"before": s.bought}],
    "history's end": lambda s: ["getSignaturesForAddress", MINT, CONFIRMED | {"before": s.created}],
    "history until": lambda s: ["getSignaturesForAddress", MINT, CONFIRMED | {"until": s.bought}],
    "until another's": lambda s: ["getSignaturesForAddress", HELD, CONFIRMED | {"until": s.created}],
    "before the unseen": lambda s: ["getSignaturesForAddress", MINT, CONFIRMED | {"before": UNSEEN}],
    "until the unseen": lambda s: ["getSignaturesForAddress", MINT, CONFIRMED | {"until": UNSEEN}],
    "too much history": lambda s: ["getSignaturesForAddress", MINT, {"limit": 1001}],
    "processed history": lambda s: ["getSignaturesForAddress", MINT, {"commitment": "processed"}],
    "a buy": lambda s: ["getTransaction", s.bought, CONFIRMED | {"maxSupportedTransactionVersion": 1}],
    "a failure": lambda s: ["getTransaction", s.failed, CONFIRMED],
    "version 0": lambda s: ["getTransaction", s.version_0, CONFIRMED | {"maxSupportedTransactionVersion": 1}],
    "an unasked version": lambda s: ["getTransaction", s.version_0, CONFIRMED],
    "an unseen transaction": lambda s: ["getTransaction", UNSEEN, CONFIRMED],
    "a simulation": lambda s: [
        "simulateTransaction",
        bytes(s.transfer()),
        BASE64 | {"accounts": {"addresses": [ME, ABSENT]}},
    ],
    "a failed simulation": lambda s: [
        "simulateTransaction",
        bytes(s.too_dear()),
        BASE64 | {"accounts": {"addresses": [ME]}},
    ],
    "a simulation that empties an account": lambda s: [
        "simulateTransaction",
        bytes(s.transfer(s.balance(ME) - 5000)),
        BASE64 | {"accounts": {"addresses": [ME]}},
    ],
    "a stale simulation": lambda s: ["simulateTransaction", bytes(s.stale()), BASE64],
    "a forged simulation": lambda s: ["simulateTransaction", bytes(s.forged()), BASE64 | {"sigVerify": True}],
    "sending a failure": lambda s: ["sendTransaction", bytes(s.too_dear()), SEND],
    "sending twice": lambda s: ["sendTransaction", bytes(s.buy), SEND],
    "sending stale": lambda s: ["sendTransaction", bytes(s.stale()), SEND],
    "sending forged": lambda s: ["sendTransaction", bytes(s.forged()), SEND],
    "sending unfunded": lambda s: ["sendTransaction", bytes(s.transfer(payer=NOBODY)), SEND],
    "sending under rent": lambda s: ["sendTransaction", bytes(s.transfer(1)), SEND],
    "sending nothing": lambda s: ["sendTransaction", b"", SEND],
    "sending too much": lambda s: [
        "sendTransaction",
        bytes(s.signed([pay(WALLET) for _ in range(30)], WALLET)),
        SEND,
    ],
}


def leaves(value, path=()):
    """Each plain value, by its path."""
    key = path[-1] if path else None
    if key in LACKING or path == ("error", "message"):  # clients go by the code and the data
        return {}
    if key in VARYING:
        return {path: "varies"}
    if isinstance(value, list) and value[1:] == ["base64+zstd"]:
        value = zstandard.ZstdDecompressor().stream_reader(b64decode(value[0])).read()
    if isinstance(value, list) and value:
        keyed = isinstance(value[0], dict) and "pubkey" in value[0]  # these come in no order
        value = {item["pubkey"] if keyed else at: item for at, item in enumerate(value)}
    if isinstance(value, dict) and value:
        return {at: leaf for name, item in value.items() for at, leaf in leaves(item, (*path, name)).items()}
    return {path: steady(key, value)}


def steady(key, value):
    """An event holds the time, and the two chains have different builds of Token-2022."""
    if not isinstance(value, str):
        return value
    inner_event = key == "data" and b58decode(value.encode()).startswith(EVENT_CALL)
    return (
        "an event" if inner_event or value.startswith("Program data: ") else re.sub(r"\d+ of \d+", "", value)
    )


def differences(ours, agaves):
    ours, agaves = leaves(ours), leaves(agaves)
    if (units := ("result", "meta", "computeUnitsConsumed")) in agaves:
        agaves[units] = pytest.approx(agaves[units], rel=0.01)
    pairs = {path: (ours.get(path, "absent"), agaves.get(path, "absent")) for path in ours | agaves}
    return [
        f"{path}: ours {one!r}, Agave's {other!r}" for path, (one, other) in pairs.items() if one != other
    ]


@pytest.fixture(scope="module")
def scenes(localnet, validator):
    return Scene(localnet), Scene(validator)


@pytest.mark.parametrize("name", REQUESTS)
def test_both_chains_give_the_same_reply(scenes, name):
    found = differences(*(scene.ask(*REQUESTS[name](scene)) for scene in scenes))
    assert not found, "\n".join(found)


def test_both_chains_send_the_same_logs(scenes):
    def heard(scene):
        with connect(scene.ws_url) as socket:
            socket.send(as_json(request("logsSubscribe", {"mentions": [scene.key.pubkey()]}, CONFIRMED)))
            assert isinstance(json.loads(socket.recv(30))["result"], int)
            scene.send([pay(scene.key)], scene.key)
            return json.loads(socket.recv(30))

    assert differences(*map(heard, scenes)) == []
