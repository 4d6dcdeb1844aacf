"""The chain and the keeper's folder that every run starts from: one coin, with a companion and a desk."""

import sqlite3
import time
from unittest.mock import patch

from solders.compute_budget import set_compute_unit_limit
from solders.system_program import transfer

from tailkeeper.keystore import Keystore, KeystoreSettings
from tailkeeper.operations.folder import Folder
from tailkeeper.store import agents, coins
from tailkeeper.store.database import Database
from tailkeeper_sdk.approval import terms_for
from tailkeeper_sdk.bundled import COMPANION, STARTER
from tailkeeper_sdk.companion import admin
from tailkeeper_sdk.companion.accounts import Roles
from tailkeeper_sdk.companion.addresses import coin_addresses
from tailkeeper_sdk.companion.launch import plan_launch
from tailkeeper_sdk.localnet import node, store
from tailkeeper_sdk.localnet.chain import Chain
from tailkeeper_sdk.localnet.genesis import ADMIN, local_key
from tailkeeper_sdk.pump.accounts import Global
from tailkeeper_sdk.pump.addresses import GLOBAL
from tailkeeper_sdk.replies.coins import Coin
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL as SOL
from tests.companions.rig import ALWAYS_BURN, declarations

PROGRAM = COMPANION.id
FEE_PAYER, DEV, WHALE, WALLET, MINT = map(local_key, ("fee payer", "dev", "whale", "wallet", "mint"))
COIN, AT = str(MINT.pubkey()), coin_addresses(PROGRAM, MINT.pubkey())
CAPS = {"stepBps": 100, "dayBps": 1500}
_RULES = [
    {"when": {"last.ageSecs": {"max": 89}}, "option": "hold"},
    {"when": {"dip.hourBps": {"min": 300}}, "option": "burn", "size": 2},
    {"when": {}, "option": "keep", "size": 1},
]
_DECLARED = declarations(ALWAYS_BURN | {"rules": _RULES}, {"caps": CAPS})


def agent_key(generation):
    return local_key(f"agent {generation}")


def payment(sender, to, lamports):
    return transfer({"from_pubkey": sender.pubkey(), "to_pubkey": to.pubkey(), "lamports": lamports})


class World(Chain):
    def __init__(self, database):
        self.database = database
        programs = node._bundled()
        super().__init__(store.Store(database), programs, speed=1, blockhash_life_s=60, keep_slots=None)

    def send(self, instructions, payer, *signers):
        """Whether it took effect."""
        limit = set_compute_unit_limit(1_000_000)
        done = self.attempt([limit, *instructions], payer.pubkey(), [payer, *signers])
        self.seal()
        return done

    def balance(self, key):
        return account.lamports if (account := self.account(key.pubkey())) else 0

    @property
    def curve_settings(self):
        return Global.from_bytes(self.account(GLOBAL).data)

    def rewrite(self, address, change):
        """As an upgrade of its program might."""
        was = self.account(address)
        self.store.put_accounts({address: was._replace(data=change(was.data), lamports=was.lamports + 10**6)})
        del self.bank._loaded[address]

    def copy(self, path):
        database = sqlite3.connect(path)
        self.database.backup(database)
        database.executescript("PRAGMA journal_mode=MEMORY; PRAGMA synchronous=OFF")
        return World(database)


async def prepare(folder):
    database = sqlite3.connect(":memory:")
    store._prepare(database, folder)
    with patch("os.urandom", bytes):
        world = World(database)
    for key, sol in ((FEE_PAYER, 10), (DEV, 1_000), (WHALE, 10**7)):
        world.airdrop(key.pubkey(), sol * SOL)
    world.airdrop(AT.pot, 5 * SOL)
    _launch(world)
    with patch("tailkeeper.keystore.keystore.Keypair", wraps=type(WALLET), return_value=WALLET):
        Keystore.open(folder, KeystoreSettings.load(), mainnet=False).address(COIN)
    forms = _DECLARED.agent.normal_form(), _DECLARED.rules.normal_form()
    coin = Coin(COIN, "Simulated", "SIM", str(DEV.pubkey()), time.time(), script=str(STARTER.id))
    with Database.open(Folder(folder).database) as keepers:
        await keepers.write(agents.add, agents.Declared(str(STARTER.id), "simulated", *forms))
        await keepers.write(coins.add, coin)
    return world


def _launch(world):
    operator, builder = ADMIN.pubkey(), local_key("builder").pubkey()
    terms = terms_for(_DECLARED, binary=STARTER.binary, source=b"s" * 32, builder=builder, builder_bps=1000)
    roles = Roles(operator, FEE_PAYER.pubkey(), operator)
    first = admin.initialize(PROGRAM, authority=operator, roles=roles, agent=agent_key(0).pubkey())
    assert world.send([first, admin.approve(PROGRAM, admin=operator, script=STARTER.id, terms=terms)], ADMIN)
    plan = plan_launch(
        PROGRAM, launcher=DEV.pubkey(), mint=MINT.pubkey(), script=STARTER.id, payee=WALLET.pubkey(),
        pot_bps=7500, name="Simulated", symbol="SIM", uri="",
    )  # fmt: skip
    assert world.send(plan.launch, DEV, MINT)
    assert world.send(plan.create, DEV, MINT)
    assert world.send(plan.open, DEV)
