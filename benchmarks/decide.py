"""Compute units: `decide` beside the same rule in plain Anchor, and a step beside our first version's."""

import re
from pathlib import Path
from statistics import median

from solders.account import Account
from solders.instruction import Instruction
from solders.pubkey import Pubkey

from benchmarks.rows import Figure, Row
from tailkeeper_sdk.bundled import COMPANION, STARTER
from tailkeeper_sdk.localnet.genesis import place_program
from tailkeeper_sdk.pump.addresses import PUMP_PROGRAM, SWAP_PROGRAM
from tests.programs.world import World

PLAIN = Pubkey.from_string("P1ainDecide11111111111111111111111111111111")
FIRST_VERSION = Path(__file__).parent / "first-version"
"""The two binaries as commit 9cd6a03 added them."""
HOLD, HOLD_READY_TO_TRADE = "a hold", "a hold that was sent with a trade's accounts"
UNIT = "compute units"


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


def step_units(companion: bytes, starter: bytes, coins: int) -> dict[str, list[int]]:
    """For each kind of step, each coin's figure, less pump.fun's own."""
    world = World(companion=companion)
    script = world.approve(binary=starter)
    figures: dict[str, list[int]] = {}

    def measure(kind: str, step: Instruction) -> None:
        logs = world.send(step).logs()
        trade = units(logs, PUMP_PROGRAM) + units(logs, SWAP_PROGRAM)
        figures.setdefault(kind, []).append(units(logs, COMPANION.id) - trade)

    for _ in range(coins):
        coin = world.launch(script)
        measure(HOLD, coin.stepping(trade=False))
        measure(HOLD_READY_TO_TRADE, coin.stepping())
        coin.decide()
        measure("what a buy and burn on the curve adds", coin.stepping())
        coin.graduate()
        coin.decide()
        measure("what a buy and burn in the pool adds", coin.stepping())
    return figures


def rows(quick: bool) -> list[Row | Figure]:
    ours, plain = decide_units()
    coins = 5 if quick else 30  # a step's cost varies with the coin's addresses
    steps = step_units(COMPANION.binary, STARTER.binary, coins)
    first_companion, first_starter = (FIRST_VERSION / f"{name}.so" for name in ("companion", "starter"))
    first = step_units(first_companion.read_bytes(), first_starter.read_bytes(), coins)
    limits = {HOLD: 20_000, HOLD_READY_TO_TRADE: 20_000}
    return [
        Row("decide", ours, plain, 10, UNIT, less_is_better=True),
        Row("step", median(steps[HOLD]), median(first[HOLD]), 2, UNIT, less_is_better=True),
        Figure("decide", ours, UNIT, 250),
        *(
            Figure(f"step, the most of {coins} coins: {kind}", max(figures), UNIT, limits.get(kind, 45_000))
            for kind, figures in steps.items()
        ),
        *(
            Figure(f"step in the first version, the most of {coins} coins: {kind}", max(figures), UNIT)
            for kind, figures in first.items()
        ),
    ]
