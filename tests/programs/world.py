"""The compiled programs on a real SVM, with an operator, and coins launched as users launch them."""

import hashlib
import itertools
from collections.abc import Sequence
from typing import Any

from solders.instruction import Instruction
from solders.pubkey import Pubkey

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
from tailkeeper_sdk.companion.caps import Amounts, Caps
from tailkeeper_sdk.companion.receipts import Receipt
from tailkeeper_sdk.companion.step import STEP_COMPUTE_UNITS, step
from tailkeeper_sdk.localnet.genesis import CURVE_SETTINGS, POOL_SETTINGS, place_program
from tailkeeper_sdk.pump import curve, swap
from tailkeeper_sdk.pump.accounts import Curve, Global, GlobalConfig
from tailkeeper_sdk.pump.addresses import curve_address
from tailkeeper_sdk.tail import Decide, ScriptState
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL as SOL
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM
from tests.programs.svm import Chain, compiled, move_coins, pay

PROGRAM = COMPANION.id
TREASURY = treasury_address(PROGRAM)
TRADER = Pubkey.from_string("Trader1111111111111111111111111111111111111")
START = 1_800_000_000
HOUR, DAY = 3600, 86_400
BILL = 50_000


class World(Chain):
    def __init__(self, *, initialize: bool = True, companion: bytes = COMPANION.binary) -> None:
        super().__init__()
        self._serial = itertools.count()
        self.admin, self.launcher = self.wallet("admin"), self.wallet("launcher")
        self.stranger, self.whale = self.wallet("stranger"), self.wallet("whale", 10**6 * SOL)
        self.agent, self.builder, self.payout = map(self.key, ("agent", "builder", "payout"))
        self.roles = Roles(self.admin, self.keeper, self.payout)
        self.wait(START)
        place_program(self.svm, PROGRAM, companion, self.admin)
        if initialize:
            self.send(admin.initialize(PROGRAM, authority=self.admin, roles=self.roles, agent=self.agent))

    @property
    def config(self) -> Config:
        return Config.from_bytes(self.data(config_address(PROGRAM)))

    def terms(self, binary: bytes, **changes: Any) -> Terms:
        usual: dict[str, Any] = {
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

    def approve(self, script: Pubkey = STARTER.id, binary: bytes = STARTER.binary, **changes: Any) -> Pubkey:
        place_program(self.svm, script, binary)
        terms = self.terms(binary, **changes)
        self.send(
            admin.approve(PROGRAM, admin=self.admin, script=script, terms=terms),
            units=admin.APPROVE_COMPUTE_UNITS,
        )
        return script

    def approve_trader(self, **changes: Any) -> Pubkey:
        return self.approve(TRADER, compiled("trader"), **{"state_bytes": 3} | changes)

    def revoke(self, script: Pubkey, revoked: bool = True) -> None:
        self.send(admin.set_revoked(PROGRAM, admin=self.admin, script=script, revoked=revoked))

    def replace_agent(self, name: str) -> None:
        self.send(admin.replace_agent(PROGRAM, admin=self.admin, agent=self.key(name)))
        self.agent = self.key(name)

    def plan(self, script: Pubkey, **changes: Any) -> "Coin":
        """A coin whose launch is still to be sent."""
        return Coin(self, self.key(f"mint {next(self._serial)}"), script, **changes)

    def launch(self, script: Pubkey, seed: int = 2 * SOL, **changes: Any) -> "Coin":
        coin = self.plan(script, **changes)
        for instructions in coin.plan:
            self.send(*instructions, payer=self.launcher, units=launch.LAUNCH_COMPUTE_UNITS)
        self.send(pay(self.whale, coin.at.pot, seed))
        return coin


class Coin:
    def __init__(self, world: World, mint: Pubkey, script: Pubkey, **changes: Any) -> None:
        self.world, self.mint, self.script = world, mint, script
        self.at = coin_addresses(PROGRAM, mint)
        self.venue: Global | GlobalConfig = CURVE_SETTINGS
        usual: dict[str, Any] = {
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
    def companion(self) -> Companion:
        return Companion.from_bytes(self.world.data(self.at.companion))

    @property
    def approval(self) -> Approval:
        return Approval.from_bytes(self.world.data(approval_address(PROGRAM, self.script)))

    @property
    def state(self) -> ScriptState:
        return ScriptState.from_bytes(self.world.data(self.at.state))

    @property
    def balance(self) -> Amounts:
        pot, wsol = map(self.world.lamports, (self.at.pot, self.at.pot_wsol))
        return self.companion.balance(
            pot_lamports=pot, wsol_lamports=wsol, coins=self.world.coins(self.at.pot_coin)
        )

    @property
    def waiting(self) -> fees.Waiting:
        accounts = [self.world.svm.get_account(address) for address in fees.fee_addresses(PROGRAM, self.mint)]
        return fees.waiting(self.companion, accounts)

    def decision(self, option: int = 1, size: int = 2, **changes: Any) -> Decide:
        usual: dict[str, Any] = {
            "until": self.world.now + 60,
            "seq": self.state.tail.seq + 1,
            "confidence": 9000,
            "bill": BILL,
        }
        return Decide(option, size, record_hash=bytes(range(32)), **usual | changes)

    def deciding(self, decision: Decide, agent: Pubkey | None = None) -> Instruction:
        return decision.instruction(
            PROGRAM, script=self.script, mint=self.mint, agent=agent or self.world.agent
        )

    def decide(self, option: int = 1, size: int = 2, **changes: Any) -> Decide:
        decision = self.decision(option, size, **changes)
        self.world.send(self.deciding(decision))
        return decision

    def stepping(
        self, sender: Pubkey | None = None, holders: Sequence[Pubkey] = (), trade: bool = True
    ) -> Instruction:
        sender = sender or self.world.keeper
        return step(
            PROGRAM,
            sender=sender,
            mint=self.mint,
            approval=self.approval,
            venue=self.venue if trade else None,
            holders=holders,
        )

    def step(self, instruction: Instruction | None = None) -> Receipt | None:
        """Returns the receipt, or None if it held."""
        instruction = instruction or self.stepping()
        result = self.world.send(instruction, payer=instruction.accounts[0].pubkey, units=STEP_COMPUTE_UNITS)
        calls = [inner.instruction().data for group in result.inner_instructions() for inner in group]
        receipts = list(filter(None, map(Receipt.decode, calls)))
        assert len(receipts) <= 1
        return next(iter(receipts), None)

    def act(self, option: int = 1, size: int = 2, **changes: Any) -> Receipt | None:
        self.decide(option, size, **changes)
        return self.step()

    def account_of(self, owner: Pubkey) -> Pubkey:
        return tokens.ata(owner, self.mint, TOKEN_2022_PROGRAM)

    def buy(self, lamports: int, user: Pubkey | None = None) -> int:
        """Returns the coins that the user then has."""
        user = user or self.world.whale
        where: Any = curve if self.venue is CURVE_SETTINGS else swap
        trade = [
            where.spend(self.venue, self.mint, user, TOKEN_2022_PROGRAM, lamports=lamports, min_tokens=1)
        ]
        if where is swap:
            trade = [*tokens.wrap(user, lamports), *trade, tokens.unwrap(user)]
        self.world.send(tokens.create_ata(user, user, self.mint, TOKEN_2022_PROGRAM), *trade)
        return self.world.coins(self.account_of(user))

    def sell(self, coins: int, user: Pubkey | None = None) -> None:
        user = user or self.world.whale
        where: Any = curve if self.venue is CURVE_SETTINGS else swap
        trade = [where.sell(self.venue, self.mint, user, TOKEN_2022_PROGRAM, tokens=coins, min_lamports=0)]
        self.world.send(*(trade if where is curve else [*tokens.wrap(user, 0), *trade, tokens.unwrap(user)]))

    def give_pot(self, coins: int) -> None:
        """From the whale, who must have bought them."""
        self.world.send(
            move_coins(
                self.account_of(self.world.whale), self.at.pot_coin, self.mint, self.world.whale, coins
            )
        )

    def complete(self) -> None:
        whale, left = (
            self.world.whale,
            Curve.from_bytes(self.world.data(curve_address(self.mint))).real_tokens,
        )
        buy = curve.buy(
            CURVE_SETTINGS, self.mint, whale, TOKEN_2022_PROGRAM, tokens=left, max_lamports=100 * SOL
        )
        self.world.send(tokens.create_ata(whale, whale, self.mint, TOKEN_2022_PROGRAM), buy)

    def migrate(self) -> None:
        self.world.send(curve.migrate(CURVE_SETTINGS, self.mint, self.world.whale, TOKEN_2022_PROGRAM))
        self.venue = POOL_SETTINGS

    def graduate(self) -> None:
        self.complete()
        self.migrate()

    def sweep(self) -> None:
        stranger = self.world.stranger
        sweep = fees.sweep(PROGRAM, self.companion, payer=stranger, graduated=self.waiting.graduated)
        self.world.send(*sweep, payer=stranger, units=fees.SWEEP_COMPUTE_UNITS)
