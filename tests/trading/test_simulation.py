"""Messages that the guard would stop, run on the chain to show that the simulation stops them too."""

import struct

from solders.instruction import Instruction
from solders.message import Message
from solders.pubkey import Pubkey
from solders.system_program import assign

from tailkeeper.trading import build, simulation
from tailkeeper.trading.payout import Asset, Payout
from tailkeeper.trading.reasons import Reason
from tailkeeper.trading.simulation import Allowance, Seen
from tailkeeper_sdk.rpc import Rpc, Simulation
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM, TOKEN_PROGRAM, ata, paying, readonly, writable, wsol_ata
from tests.localnet.client import SOL, pay


async def test_each_harm_has_its_reason(whale):
    key, mint, other = whale.wallet(10 * SOL), Pubkey.from_string(whale.coin()), whale.key.pubkey()
    own = key.pubkey()
    account = ata(own, mint, TOKEN_2022_PROGRAM)
    whale.give(str(own), str(mint), 1_000)
    whale.give_wrapped(str(own), SOL)
    allowance = Allowance(own, SOL, {account: 100}, 10 * SOL)

    def tokens(amount):
        return build.pay(Payout(own, other, amount, Asset(mint, TOKEN_2022_PROGRAM, 6)))

    def closing_wrapped(to):
        return [Instruction(TOKEN_PROGRAM, b"\x09", [writable(wsol_ata(own)), writable(to), paying(own)])]

    approve = Instruction(
        TOKEN_2022_PROGRAM, struct.pack("<BQ", 4, 1), [writable(account), readonly(other), paying(own)]
    )
    cases = [
        (None, [pay(key, other, SOL - 5_000), *tokens(100)]),
        (None, closing_wrapped(own)),
        (Reason.SOL_LOSS, [pay(key, other, SOL - 4_999)]),
        (Reason.SOL_LOSS, closing_wrapped(other)),
        (Reason.TOKEN_LOSS, tokens(101)),
        (Reason.CONTROL_LOST, [approve]),
        (Reason.CONTROL_LOST, [assign({"pubkey": own, "owner": other})]),
        (Reason.SIMULATION_FAILED, tokens(1_001)),
    ]
    async with Rpc.at(whale.url) as rpc:
        runs = [await simulation.rehearse(rpc, Message(steps, own), Seen(0, {})) for _, steps in cases]
    assert [simulation.check(run, allowance) for run in runs] == [reason for reason, _ in cases]
    good = runs[0]
    assert simulation.check(good, allowance._replace(tokens={})) is Reason.TOKEN_LOSS
    assert simulation.check(good, allowance._replace(least_balance=10 * SOL + 1)) is Reason.UNBALANCED
    assert simulation.check(good._replace(outcome=Simulation()), allowance) is Reason.SIMULATION_INCOMPLETE
    assert whale.balance(own) == 10 * SOL
