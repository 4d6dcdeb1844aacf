"""The transactions of a launch. The keeper builds them from the plan, and a launcher checks them by it."""

import struct

from solders import compute_budget
from solders.errors import BincodeError
from solders.instruction import Instruction
from solders.message import Message
from solders.pubkey import Pubkey
from solders.system_program import TransferParams, transfer
from solders.transaction import Transaction

from tailkeeper_sdk.companion import launch
from tailkeeper_sdk.companion.addresses import coin_addresses
from tailkeeper_sdk.keys import address
from tailkeeper_sdk.pump.accounts import Global
from tailkeeper_sdk.replies.launches import Plan, Step, ToSign

MAX_PRIORITY_FEE = 10_000_000

_Call = tuple[Pubkey, list[Pubkey], bytes]


def instructions_of(plan: Plan, step: Step, buyback_recipient: str | None) -> list[Instruction]:
    program, launcher, mint, payee = map(address, (plan.program, plan.launcher, plan.mint, plan.payee))
    coin = coin_addresses(program, mint)
    if step == "create":
        first_buy = None
        if buyback_recipient and plan.first_buy:
            settings = Global(Pubkey.default(), (), (address(buyback_recipient),), False)
            first_buy = launch.FirstBuy(settings, plan.first_buy)
        return launch.create_coin(
            launcher=launcher,
            mint=mint,
            creator=coin.creator if plan.script else payee,
            name=plan.name,
            symbol=plan.ticker,
            uri=plan.uri,
            first_buy=first_buy,
        )
    if step == "close":
        return [launch.close_launch(program, launcher=launcher, mint=mint)]
    script = address(plan.script or "")
    if step == "launch":
        return [
            launch.launch(
                program, launcher=launcher, mint=mint, script=script, payee=payee, pot_bps=plan.pot_bps
            )
        ]
    seed = transfer(TransferParams(from_pubkey=launcher, to_pubkey=coin.pot, lamports=plan.pot_seed))
    opening = launch.open_companion(program, payer=launcher, mint=mint, script=script)
    return [opening, seed] if plan.pot_seed else [opening]


def is_as_planned(offered: ToSign) -> bool:
    """Whether it does what its plan says and nothing else, for a modest priority fee."""
    wanted = _listed(instructions_of(offered.plan, offered.step, offered.buyback_recipient))
    try:
        (first, _, limit), (second, _, price), *rest = _calls(
            Transaction.from_bytes(offered.transaction).message
        )
        (limit_tag, units), (price_tag, micro) = struct.unpack("<BI", limit), struct.unpack("<BQ", price)
    except (ValueError, IndexError, BincodeError, struct.error):
        return False
    is_budget = first == second == compute_budget.ID and (limit_tag, price_tag) == (2, 3)
    return is_budget and units * micro <= MAX_PRIORITY_FEE * 10**6 and rest == wanted


def step_signature(raw: bytes, plan: Plan, step: Step) -> str | None:
    """The signature, if the launcher signed and pays for this step. A wallet may have added to it."""
    try:
        transaction = Transaction.from_bytes(raw)
        calls, payer = _calls(transaction.message), transaction.message.account_keys[0]
    except (ValueError, IndexError, BincodeError):
        return None
    signed = transaction.verify_with_results()
    has_step = _listed(instructions_of(plan, step, None))[0] in calls
    return (
        str(transaction.signatures[0])
        if has_step and str(payer) == plan.launcher and signed and all(signed)
        else None
    )


def _listed(instructions: list[Instruction]) -> list[_Call]:
    return [(each.program_id, [meta.pubkey for meta in each.accounts], each.data) for each in instructions]


def _calls(message: Message) -> list[_Call]:
    keys = message.account_keys
    return [
        (keys[each.program_id_index], [keys[index] for index in each.accounts], each.data)
        for each in message.instructions
    ]
