"""The compiled programs on a real SVM, with an operator, and coins launched as users launch them."""

import hashlib
import itertools
from pathlib import Path

import pytest
from solders.account import Account
from solders.compute_budget import set_compute_unit_limit, set_compute_unit_price
from solders.instruction import AccountMeta, Instruction
from solders.pubkey import Pubkey
from solders.system_program import ID as SYSTEM_PROGRAM
from solders.system_program import transfer
from solders.transaction import Transaction
from solders.transaction_metadata import FailedTransactionMetadata

from tailkeeper_sdk import tokens
from tailkeeper_sdk.bundled import COMPANION, STARTER
from tailkeeper_sdk.companion import admin, fees, launch
from tailkeeper_sdk.companion.accounts import Approval, Companion, Config, Roles, Terms
from tailkeeper_sdk.companion.addresses import (
    approval_address,
    coin_addresses,
    config_address,
    treasury_address,
)
from tailkeeper_sdk.companion.caps import Caps
from tailkeeper_sdk.companion.errors import refusals
from tailkeeper_sdk.companion.receipts import Receipt
from tailkeeper_sdk.companion.step import STEP_COMPUTE_UNITS, step
from tailkeeper_sdk.localnet.genesis import CURVE_SETTINGS, POOL_SETTINGS, local_key, place_program, pump_svm
from tailkeeper_sdk.pump import curve, swap
from tailkeeper_sdk.pump.accounts import Curve
from tailkeeper_sdk.pump.addresses import curve_address
from tailkeeper_sdk.tail import Decide, ScriptState
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL as SOL
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM, TokenAccount

PROGRAM = COMPANION.id
TREASURY = treasury_address(PROGRAM)
TRADER = Pubkey.from_string("Trader1111111111111111111111111111111111111")
START = 1_800_000_000
HOUR, DAY = 3600, 86_400
BILL = 50_000


def compiled(name):
    """One of the programs in tests/programs/rust."""
    return (Path(__file__).parent / "rust" / name / f"{name}.so").read_bytes()


def pay(source, to, lamports):
    return transfer({"from_pubkey": source, "to_pubkey": to, "lamports": lamports})


def swapped(instruction, old, new):
    """The instruction with another address, or another `AccountMeta`, wherever it had `old`."""

    def replace(meta):
        return new if isinstance(new, AccountMeta) else AccountMeta(new, meta.is_signer, meta.is_writable)

    accounts = [replace(meta) if meta.pubkey == old else meta for meta in instruction.accounts]
    assert accounts != instruction.accounts
    return Instruction(instruction.program_id, instruction.data, accounts)


class Refused(Exception):
    def __init__(self, failure):
        code = getattr(getattr(failure.err(), "err", None), "code", None)
        name = refusals()[code].name if code in refusals() else failure.err()
        super().__init__("\n".join([f"refused: {name}", *failure.meta().logs()]))


def refused(name):
    """Expects that error of our programs."""
    return pytest.raises(Refused, match=rf"^refused: {name}\n")


class World:
    def __init__(self, *, initialize=True):
        self.svm, self._keys, self._serial = pump_svm(), {}, itertools.count()
        self.rent = self.svm.minimum_balance_for_rent_exemption
        self.admin, self.keeper, self.launcher = map(self.wallet, ("admin", "keeper", "launcher"))
        self.stranger, self.whale = self.wallet("stranger"), self.wallet("whale", 10**6 * SOL)
        self.agent, self.builder, self.payout = map(self.key, ("agent", "builder", "payout"))
        self.roles = Roles(self.admin, self.keeper, self.payout)
        self.wait(START)
        place_program(self.svm, PROGRAM, COMPANION.binary, self.admin)
        if initialize:
            self.send(admin.initialize(PROGRAM, authority=self.admin, roles=self.roles, agent=self.agent))

    def key(self, name):
        """An address that `send` can sign for."""
        keypair = local_key(name)
        self._keys[keypair.pubkey()] = keypair
        return keypair.pubkey()

    def wallet(self, name, lamports=1000 * SOL):
        self.svm.set_account(self.key(name), Account(lamports, b"", SYSTEM_PROGRAM))
        return self.key(name)

    @property
    def now(self):
        return self.svm.get_clock().unix_timestamp

    def wait(self, seconds):
        clock = self.svm.get_clock()
        clock.unix_timestamp += seconds
        clock.slot += 1
        self.svm.set_clock(clock)

    def sign(self, instructions, payer=None, units=1_400_000):
        """As the keeper sends them: with both compute-budget instructions, and no lookup table."""
        payer = payer or self.keeper
        signers = {payer} | {meta.pubkey for one in instructions for meta in one.accounts if meta.is_signer}
        budget = [set_compute_unit_limit(units), set_compute_unit_price(0)]
        self.svm.expire_blockhash()
        keypairs = [self._keys[signer] for signer in signers]
        return Transaction.new_signed_with_payer(
            [*budget, *instructions], payer, keypairs, self.svm.latest_blockhash()
        )

    def send(self, *instructions, payer=None, units=1_400_000):
        transaction = self.sign(instructions, payer, units)
        assert len(bytes(transaction)) <= 1232
        result = self.svm.send_transaction(transaction)
        if isinstance(result, FailedTransactionMetadata):
            raise Refused(result)
        return result

    def lamports(self, address):
        return self.svm.get_balance(address) or 0

    def data(self, address):
        account = self.svm.get_account(address)
        return account.data if account else b""

    def coins(self, account):
        return TokenAccount.from_bytes(self.data(account)).amount

    def write(self, address, data):
        account = self.svm.get_account(address)
        self.svm.set_account(address, Account(account.lamports, data, account.owner))

    @property
    def config(self):
        return Config.from_bytes(self.data(config_address(PROGRAM)))

    def terms(self, binary, **changes):
        usual = {
            "binary_len": len(binary),
            "binary_hash": hashlib.sha256(binary).digest(),
            "source_hash": b"s" * 32,
            "declaration_hash": b"d" * 32,
            "rules_hash": None,
            "state_bytes": 0,
            "caps": Caps(500, 2000),
            "swap_accounts": True,
            "mint_writable": True,
            "builder": self.builder,
            "builder_bps": 3000,
        }
        return Terms(**usual | changes)

    def approve(self, script=STARTER.id, binary=STARTER.binary, **changes):
        place_program(self.svm, script, binary)
        terms = self.terms(binary, **changes)
        self.send(
            admin.approve(PROGRAM, admin=self.admin, script=script, terms=terms),
            units=admin.APPROVE_COMPUTE_UNITS,
        )
        return script

    def approve_trader(self, **changes):
        return self.approve(TRADER, compiled("trader"), **{"state_bytes": 3} | changes)

    def revoke(self, script, revoked=True):
        self.send(admin.set_revoked(PROGRAM, admin=self.admin, script=script, revoked=revoked))

    def replace_agent(self, name):
        self.send(admin.replace_agent(PROGRAM, admin=self.admin, agent=self.key(name)))
        self.agent = self.key(name)

    def plan(self, script, **changes):
        """A coin whose launch is still to be sent."""
        return Coin(self, self.key(f"mint {next(self._serial)}"), script, **changes)

    def launch(self, script, seed=2 * SOL, **changes):
        coin = self.plan(script, **changes)
        for instructions in coin.plan:
            self.send(*instructions, payer=self.launcher, units=launch.LAUNCH_COMPUTE_UNITS)
        self.send(pay(self.whale, coin.at.pot, seed))
        return coin


class Coin:
    def __init__(self, world, mint, script, **changes):
        self.world, self.mint, self.script = world, mint, script
        self.at, self.venue = coin_addresses(PROGRAM, mint), CURVE_SETTINGS
        usual = {
            "payee": world.key("payee"),
            "pot_bps": 7000,
            "name": "Coin",
            "symbol": "C",
            "uri": "ipfs://c",
        }
        self.plan = launch.plan_launch(
            PROGRAM, launcher=world.launcher, mint=mint, script=script, **usual | changes
        )

    @property
    def companion(self):
        return Companion.from_bytes(self.world.data(self.at.companion))

    @property
    def approval(self):
        return Approval.from_bytes(self.world.data(approval_address(PROGRAM, self.script)))

    @property
    def state(self):
        return ScriptState.from_bytes(self.world.data(self.at.state))

    @property
    def balance(self):
        pot, wsol = map(self.world.lamports, (self.at.pot, self.at.pot_wsol))
        return self.companion.balance(
            pot_lamports=pot, wsol_lamports=wsol, coins=self.world.coins(self.at.pot_coin)
        )

    @property
    def waiting(self):
        accounts = [self.world.svm.get_account(address) for address in fees.fee_addresses(PROGRAM, self.mint)]
        return fees.waiting(self.companion, accounts)

    def decision(self, option=1, size=2, **changes):
        usual = {
            "until": self.world.now + 60,
            "seq": self.state.tail.seq + 1,
            "confidence": 9000,
            "bill": BILL,
        }
        return Decide(option, size, record_hash=bytes(range(32)), **usual | changes)

    def deciding(self, decision, agent=None):
        return decision.instruction(
            PROGRAM, script=self.script, mint=self.mint, agent=agent or self.world.agent
        )

    def decide(self, option=1, size=2, **changes):
        decision = self.decision(option, size, **changes)
        self.world.send(self.deciding(decision))
        return decision

    def stepping(self, sender=None, holders=()):
        sender = sender or self.world.keeper
        return step(
            PROGRAM, sender=sender, mint=self.mint, approval=self.approval, venue=self.venue, holders=holders
        )

    def step(self, instruction=None):
        """Returns the receipt, or None if it held."""
        instruction = instruction or self.stepping()
        result = self.world.send(instruction, payer=instruction.accounts[0].pubkey, units=STEP_COMPUTE_UNITS)
        calls = [inner.instruction().data for group in result.inner_instructions() for inner in group]
        receipts = list(filter(None, map(Receipt.decode, calls)))
        assert len(receipts) <= 1
        return next(iter(receipts), None)

    def act(self, option=1, size=2, **changes):
        self.decide(option, size, **changes)
        return self.step()

    def account_of(self, owner):
        return tokens.ata(owner, self.mint, TOKEN_2022_PROGRAM)

    def buy(self, lamports, user=None):
        """Returns the coins that the user then has."""
        user = user or self.world.whale
        where = curve if self.venue is CURVE_SETTINGS else swap
        trade = [
            where.spend(self.venue, self.mint, user, TOKEN_2022_PROGRAM, lamports=lamports, min_tokens=1)
        ]
        if where is swap:
            trade = [*tokens.wrap(user, lamports), *trade, tokens.unwrap(user)]
        self.world.send(tokens.create_ata(user, user, self.mint, TOKEN_2022_PROGRAM), *trade)
        return self.world.coins(self.account_of(user))

    def sell(self, coins, user=None):
        user = user or self.world.whale
        where = curve if self.venue is CURVE_SETTINGS else swap
        trade = [where.sell(self.venue, self.mint, user, TOKEN_2022_PROGRAM, tokens=coins, min_lamports=0)]
        self.world.send(*(trade if where is curve else [*tokens.wrap(user, 0), *trade, tokens.unwrap(user)]))

    def give_pot(self, coins):
        """From the whale, who must have bought them."""
        self.world.send(
            move_coins(
                self.account_of(self.world.whale), self.at.pot_coin, self.mint, self.world.whale, coins
            )
        )

    def complete(self):
        whale, left = (
            self.world.whale,
            Curve.from_bytes(self.world.data(curve_address(self.mint))).real_tokens,
        )
        buy = curve.buy(
            CURVE_SETTINGS, self.mint, whale, TOKEN_2022_PROGRAM, tokens=left, max_lamports=100 * SOL
        )
        self.world.send(tokens.create_ata(whale, whale, self.mint, TOKEN_2022_PROGRAM), buy)

    def migrate(self):
        self.world.send(curve.migrate(CURVE_SETTINGS, self.mint, self.world.whale, TOKEN_2022_PROGRAM))
        self.venue = POOL_SETTINGS

    def graduate(self):
        self.complete()
        self.migrate()

    def sweep(self):
        stranger = self.world.stranger
        sweep = fees.sweep(PROGRAM, self.companion, payer=stranger, graduated=self.waiting.graduated)
        self.world.send(*sweep, payer=stranger, units=fees.SWEEP_COMPUTE_UNITS)


def move_coins(source, to, mint, owner, coins):
    accounts = [
        tokens.writable(source),
        tokens.readonly(mint),
        tokens.writable(to),
        AccountMeta(owner, True, False),
    ]
    return Instruction(TOKEN_2022_PROGRAM, b"\x0c" + coins.to_bytes(8, "little") + b"\x06", accounts)
