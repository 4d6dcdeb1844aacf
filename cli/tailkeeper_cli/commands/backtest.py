from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def backtest(
    folder: Annotated[Path, Argument(help="A script's project.")],
    tape: Annotated[Path | None, Option(help="A recording, or a folder of price paths.")] = None,
    recorded: Annotated[int, Option(min=1, max=500, help="How many of the tape's coins.")] = 10,
    simulated: Annotated[int, Option(min=0, max=100, help="How many simulated coins.")] = 3,
    days: Annotated[float, Option(min=0.001, max=7, help="How long a simulated coin lives.")] = 7,
    seed: Annotated[int, Option(help="Which coins are made up, and which are drawn from the tape.")] = 1,
    pot: Annotated[float, Option(min=0, max=100_000, help="The SOL that each pot starts with.")] = 1,
    model: Annotated[bool, Option("--model", help="Ask the configured model, not rules.json.")] = False,
    binary: Annotated[
        Path | None, Option(exists=True, dir_okay=False, help="Run this binary instead of building one.")
    ] = None,
    report: Annotated[Path, Option(help="Where the HTML report goes.")] = Path("tailkeeper-backtest.html"),
    as_json: Annotated[bool, Option("--json", help="Print JSON in place of the table.")] = False,
) -> None:
    """Run an agent and its script over coins' lives, beside always holding, and write a report."""
    from tailkeeper_cli.building.backtesting import Coins, backtest_script

    coins = Coins(tape, recorded, simulated, days, seed)
    backtest_script(folder, binary, coins, report, pot=round(pot * 1e9), ask_model=model, as_json=as_json)
