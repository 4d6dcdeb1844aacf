"""The SDK's calls that need no node. Those whose input can grow are also timed at ten times the size."""

import json
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

from solders.keypair import Keypair

from benchmarks.rows import Figure, Row
from tailkeeper_sdk.bundled import COMPANION, STARTER
from tailkeeper_sdk.companion.launch import plan_launch
from tailkeeper_sdk.declarations.agent import Agent
from tailkeeper_sdk.declarations.rules import Rules
from tailkeeper_sdk.localnet.genesis import CURVE_SETTINGS
from tailkeeper_sdk.pump import curve
from tailkeeper_sdk.pump.addresses import PUMP_PROGRAM
from tailkeeper_sdk.pump.events import events_from_logs
from tailkeeper_sdk.pump.maths import LAUNCH_RESERVES, USUAL_CURVE_FEES, quote_spend
from tailkeeper_sdk.source import Source
from tailkeeper_sdk.tape import Priced, TapeWriter, open_tape
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM

Work = Callable[[], object]


def microseconds(work: Work) -> float:
    count, seconds = timeit.Timer(work, timer=time.process_time).autorange()
    return seconds / count * 1e6


def a_new_launch() -> object:
    mint = Keypair().pubkey()
    return plan_launch(
        COMPANION.id, launcher=mint, mint=mint, script=STARTER.id, payee=mint, pot_bps=5_000,
        name="Coin", symbol="COIN", uri="",
    )  # fmt: skip


def rules_of(count: int) -> Work:
    rules = [{"when": {"dip.hourBps": {"min": number}}, "option": "burn"} for number in range(count)]
    return partial(Rules.parse, json.dumps({"version": 1, "rules": rules}).encode())


def logs_of(count: int) -> Work:
    """The worst order: each line's author is as far back as it can be."""
    return partial(events_from_logs, [f"Program {PUMP_PROGRAM} invoke [1]", *["Program data: AAAA"] * count])


def source_of(lines: int) -> Work:
    files = dict(Source.bundled(STARTER).files)
    files["src/lib.rs"] += "// a comment\n" * lines
    return lambda: Source.of("starter", files).digest()


def tape_of(count: int) -> Work:
    def write_and_read() -> None:
        with tempfile.TemporaryDirectory() as folder:
            with TapeWriter(path := Path(folder, "tape.jsonl.gz"), 1.8e9) as writer:
                for number in range(count):
                    writer.write(Priced(1.8e9 + number, str(PUMP_PROGRAM), 10**10 + number, 10**15, 10**14))
            with open_tape(path) as tape:
                assert sum(1 for _ in tape) == count

    return write_and_read


def rows(quick: bool) -> list[Row | Figure]:
    key = Keypair().pubkey()
    fixed: dict[str, Work] = {
        "Agent.parse": partial(Agent.parse, (STARTER.source / "agent.json").read_bytes()),
        "quote_spend": partial(quote_spend, LAUNCH_RESERVES, USUAL_CURVE_FEES, 10**9),
        "curve.spend": partial(
            curve.spend, CURVE_SETTINGS, key, key, TOKEN_2022_PROGRAM, lamports=1, min_tokens=1
        ),
        "plan_launch": a_new_launch,
    }
    growing = {
        "Rules.parse, {:,} rules": (rules_of, 5),
        "events_from_logs, {:,} data lines": (logs_of, 50),
        "Source.digest, {:,} lines": (source_of, 1_000),
        "a tape of {:,} prices, written and read": (tape_of, 10_000),
    }
    figures: list[Row | Figure] = [Figure(name, microseconds(work), "µs") for name, work in fixed.items()]
    for name, (make, size) in growing.items():
        figures += [Figure(name.format(each), microseconds(make(each)), "µs") for each in (size, 10 * size)]
    return figures
