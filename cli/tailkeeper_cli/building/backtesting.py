"""`tailkeeper backtest`: choosing the coins, and showing the result."""

import asyncio
from pathlib import Path
from typing import NamedTuple

import msgspec
from rich.console import Console
from rich.table import Column, Table

from tailkeeper.building.backtest import lives, report
from tailkeeper.building.backtest.results import Backtest
from tailkeeper.building.backtest.run import backtest
from tailkeeper.building.project import Project
from tailkeeper_cli.building.subject import subject_of
from tailkeeper_cli.reporting import check_report_path, progress, save
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.tape import open_tape


class Coins(NamedTuple):
    tape: Path | None
    recorded: int
    simulated: int
    days: float
    seed: int

    def lives(self) -> list[lives.Life]:
        found = []
        if self.tape:
            with open_tape(self.tape) as tape:
                found = lives.recorded(tape, self.recorded, self.seed)
            if not found:
                raise BadInput(f"{self.tape} has no coin with {lives.LEAST_MOVES} prices: record for longer")
        elif not self.simulated:
            raise BadInput("there are no coins to run over: give --tape, or --simulated above 0")
        return found + lives.simulated(self.simulated, self.seed, self.days)


def backtest_script(
    folder: Path, binary: Path | None, coins: Coins, page: Path, *, pot: int, ask_model: bool, as_json: bool
) -> None:
    check_report_path(page)
    project, chosen = Project.read(folder), coins.lives()
    subject = subject_of(project, binary)
    with progress("Backtesting") as on_progress:
        result = asyncio.run(
            backtest(project.name, subject, chosen, pot=pot, ask_model=ask_model, on_progress=on_progress)
        )
    if as_json:
        print(msgspec.json.encode(result).decode())
    else:
        _show(result)
    save(page, report.html(result))


def _show(result: Backtest) -> None:
    first, *others = report.HEADINGS
    numbers = (Column(heading, justify="right") for heading in others)
    coins = Table(Column(first, no_wrap=True), *numbers, box=None, pad_edge=False)
    for coin in result.coins:
        coins.add_row(*report.row(coin))
    totals = Table(Column(no_wrap=True), Column(), box=None, pad_edge=False, show_header=False)
    for row in (("Answered by", result.model), *report.details([coin.agent for coin in result.coins])):
        totals.add_row(*row)
    Console(markup=False, emoji=False, highlight=False).print(coins, "", totals)
