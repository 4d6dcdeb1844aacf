"""Compute units: `decide` beside the same rule in plain Anchor, and what a step adds to pump.fun's own."""

import re
from pathlib import Path
from statistics import median

from solders.account import Account
from solders.instruction import Instruction
from solders.pubkey import Pubkey

from tailkeeper_sdk.bundled import COMPANION
from tailkeeper_sdk.localnet.genesis import place_program
from tailkeeper_sdk.pump.addresses import PUMP_PROGRAM, SWAP_PROGRAM
from tests.programs.world import World

PLAIN = Pubkey.from_string("P1ainDecide11111111111111111111111111111111")
COINS = 30  # a step's cost varies with the coin's addresses


def units(logs: list[str], program: Pubkey) -> int:
    """What the outermost call of `program` took, with all that it called; 0 if there was none."""
    found = re.findall(rf"Program {program} consumed (\d+)", "\n".join(logs))
    return max(map(int, found), default=0)


def decide_units() -> tuple[int, int]:
    """Ours, and the peer's for the same instruction on the same state."""
    world = World()
    coin = world.launch(world.approve())
    call, state = coin.deciding(coin.decision()), world.svm.get_account(coin.at.state)
    assert state is not None
    ours = units(world.send(call).logs(), coin.script)
    written = world.data(coin.at.state)

    place_program(world.svm, PLAIN, (Path(__file__).parent / "plain-decide" / "plain-decide.so").read_bytes())
    world.svm.set_account(coin.at.state, Account(state.lamports, state.data, PLAIN))
    plain = units(world.send(Instruction(PLAIN, call.data, call.accounts)).logs(), PLAIN)
    assert world.data(coin.at.state) == written
    return ours, plain


def step_units() -> dict[str, list[int]]:
    """For each kind of step, each coin's figure, less pump.fun's own."""
    world = World()
    script = world.approve()
    figures: dict[str, list[int]] = {}

    def measure(kind: str, step: Instruction) -> None:
        logs = world.send(step).logs()
        trade = units(logs, PUMP_PROGRAM) + units(logs, SWAP_PROGRAM)
        figures.setdefault(kind, []).append(units(logs, COMPANION.id) - trade)

    for _ in range(COINS):
        coin = world.launch(script)
        measure("hold", coin.stepping(trade=False))
        measure("hold, sent with a trade's accounts", coin.stepping())
        coin.decide()
        measure("buy and burn on the curve", coin.stepping())
        coin.graduate()
        coin.decide()
        measure("buy and burn in the pool", coin.stepping())
    return figures


def main() -> None:
    ours, plain = decide_units()
    print(f"decide: {ours} compute units; plain Anchor {plain:,}; {plain / ours:.1f} times less")
    for kind, figures in step_units().items():
        print(f"step, {kind}: median {median(figures):,.0f}, most {max(figures):,} over {COINS} coins")


if __name__ == "__main__":
    main()
