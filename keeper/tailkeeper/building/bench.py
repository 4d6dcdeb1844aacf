"""One script, approved and launched with a coin on a chain of its own."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace
from solders.instruction import Instruction
from solders.pubkey import Pubkey

from tailkeeper.building.evidence import Deeds, Stepped
from tailkeeper.building.ledger import Ledger, Sent
from tailkeeper_sdk.approval import terms_for
from tailkeeper_sdk.bundled import COMPANION
from tailkeeper_sdk.companion import admin, launch
from tailkeeper_sdk.companion.accounts import Approval, Companion, Roles
from tailkeeper_sdk.companion.addresses import approval_address, coin_addresses
from tailkeeper_sdk.companion.caps import Amounts, Caps, allowance
from tailkeeper_sdk.companion.errors import Refusal
from tailkeeper_sdk.companion.receipts import Receipt
from tailkeeper_sdk.companion.step import STEP_COMPUTE_UNITS, step
from tailkeeper_sdk.declarations.project import Declarations
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.localnet.genesis import CURVE_SETTINGS, POOL_SETTINGS, local_key, place_program
from tailkeeper_sdk.localnet.market.traders import Traders
from tailkeeper_sdk.pump.addresses import pool_address
from tailkeeper_sdk.pump.events import CurveTrade, PoolTrade
from tailkeeper_sdk.pump.maths import BPS
from tailkeeper_sdk.tail import DECIDE_COMPUTE_UNITS, Decide
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL, Mint

START = 1_800_000_000
KEEPER, AGENT, STRANGER, _PAYEE, _MINT = (
    local_key(f"bench {name}").pubkey() for name in ("keeper", "agent", "stranger", "payee", "mint")
)
_WALLETS = 100
_TAIL_BYTES = 64


class Subject(NamedTuple):
    binary: bytes
    script_id: Pubkey
    declarations: Declarations
    companion_id: Pubkey = COMPANION.id
    """The one that the binary was compiled for."""
    companion_binary: bytes = COMPANION.binary


class CannotLaunch(BadInput):
    def __init__(self, refusal: Refusal) -> None:
        super().__init__(f"no coin can be launched with this script: {refusal.name}: {refusal.message}")
        self.refusal = refusal


class _Seen(NamedTuple):
    balance: Amounts
    supply: int
    with_holders: int
    own_state: bytes


class Bench:
    mint = _MINT

    def __init__(self, subject: Subject, *, uncapped: bool = False) -> None:
        """`uncapped` approves the script for the whole pot. Raises `CannotLaunch`."""
        self.program, self._script = subject.companion_id, subject.script_id
        self.ledger = Ledger(START)
        self.traders = Traders(self.ledger, seed=0, wallets=_WALLETS)
        self._seq = 0
        self.at = coin_addresses(self.program, _MINT)
        self.ledger.airdrop(KEEPER, 10**6 * LAMPORTS_PER_SOL)
        self._approve(subject, uncapped=uncapped)
        plan = launch.plan_launch(
            self.program,
            launcher=KEEPER,
            mint=_MINT,
            script=self._script,
            payee=_PAYEE,
            pot_bps=BPS,
            name="Bench",
            symbol="BENCH",
            uri="",
        )
        for instructions in plan:
            self._set_up(instructions, launch.LAUNCH_COMPUTE_UNITS)

    def _approve(self, subject: Subject, *, uncapped: bool) -> None:
        place_program(self.ledger.svm, self.program, subject.companion_binary, KEEPER)
        try:
            place_program(self.ledger.svm, self._script, subject.binary)
        except BadInput:
            raise CannotLaunch(Refusal("NotAProgram", "Solana cannot load this binary")) from None
        terms = terms_for(
            subject.declarations, binary=subject.binary, source=bytes(32), builder=KEEPER, builder_bps=0
        )
        self.caps = terms.caps
        terms = replace(terms, caps=Caps(BPS, BPS)) if uncapped else terms
        roles = Roles(KEEPER, KEEPER, KEEPER)
        self._set_up(
            [
                admin.initialize(self.program, authority=KEEPER, roles=roles, agent=AGENT),
                admin.approve(self.program, admin=KEEPER, script=self._script, terms=terms),
            ],
            admin.APPROVE_COMPUTE_UNITS,
        )
        self.approval = Approval.from_bytes(self.ledger.data(approval_address(self.program, self._script)))

    def _set_up(self, instructions: Sequence[Instruction], units: int) -> None:
        if refusal := self.ledger.send(instructions, KEEPER, units).refusal:
            raise CannotLaunch(refusal)

    @property
    def companion(self) -> Companion:
        return Companion.from_bytes(self.ledger.data(self.at.companion))

    @property
    def graduated(self) -> bool:
        return self.ledger.lamports(pool_address(_MINT)) > 0

    def decision(self, option: int, size: int, *, until: int, bill: int) -> Decide:
        self._seq += 1
        return Decide(option, size, until, self._seq, BPS, self._seq.to_bytes(32), bill)

    def decide(self, decision: Decide, signer: Pubkey = AGENT) -> Sent:
        instruction = decision.instruction(self.program, script=self._script, mint=_MINT, agent=signer)
        return self.ledger.send([instruction], KEEPER, DECIDE_COMPUTE_UNITS)

    def step(self, holders: Sequence[Pubkey]) -> tuple[Stepped, list[CurveTrade | PoolTrade]]:
        """Within the compute that a keeper gives it. Returns the pot's trades too."""
        venue = POOL_SETTINGS if self.graduated else CURVE_SETTINGS
        instruction = step(
            self.program, sender=KEEPER, mint=_MINT, approval=self.approval, venue=venue, holders=holders
        )
        companion = self.companion
        before = self._look(companion, holders)
        sent = self.ledger.send([instruction], KEEPER, STEP_COMPUTE_UNITS)
        receipts = (Receipt.decode(data) for program, data in sent.calls if program == self.program)
        receipt, trades = next(filter(None, receipts), None), sent.trades
        bill = receipt.bill if receipt else 0
        stepped = Stepped(
            refusal=sent.refusal,
            deeds=_deeds(before, self._look(companion, holders), trades, bill),
            bill=bill,
            fall=receipt.fall if receipt else Amounts(),
            allowance=allowance(self.caps, before.balance, companion.spending.spent(self.ledger.now)),
            step_units=sent.units,
        )
        return stepped, trades

    def _look(self, companion: Companion, holders: Sequence[Pubkey]) -> _Seen:
        ledger, at = self.ledger, self.at
        return _Seen(
            companion.balance(
                pot_lamports=ledger.lamports(at.pot),
                wsol_lamports=ledger.lamports(at.pot_wsol),
                coins=ledger.tokens(at.pot_coin),
            ),
            Mint.from_bytes(ledger.data(_MINT)).supply,
            sum(map(ledger.tokens, holders)),
            ledger.data(at.state)[:-_TAIL_BYTES],  # not parsed, since a `decide` may have spoilt it
        )


def _deeds(before: _Seen, after: _Seen, trades: Sequence[CurveTrade | PoolTrade], bill: int) -> Deeds:
    buys, sales = ([trade for trade in trades if trade.is_buy is side] for side in (True, False))
    bought, sold = (sum(trade.tokens for trade in side) for side in (buys, sales))
    cost = sum(trade.sol + _fees(trade) for trade in buys)
    proceeds = sum(trade.sol - _fees(trade) for trade in sales)
    burned, given = before.supply - after.supply, after.with_holders - before.with_holders
    explained = Amounts(
        before.balance.sol - bill - cost + proceeds, before.balance.coin + bought - sold - burned - given
    )
    paid = explained.above(after.balance)
    return Deeds(bought, cost, sold, proceeds, burned, given, paid, before.own_state != after.own_state)


def _fees(trade: CurveTrade | PoolTrade) -> int:
    return trade.protocol_fee + trade.creator_fee + (trade.lp_fee if isinstance(trade, PoolTrade) else 0)
