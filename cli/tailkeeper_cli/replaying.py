"""The terminal's side of `replay` and `fit`."""

import asyncio
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path

import msgspec
from rich.box import SIMPLE_HEAD
from rich.console import Console
from rich.table import Column, Table

from tailkeeper.replay import report
from tailkeeper.replay.options import Options
from tailkeeper.replay.run import replay
from tailkeeper.replay.samples import Samples
from tailkeeper_cli.reporting import check_report_path, progress, require_folder, save
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.replies.coins import Archetype
from tailkeeper_sdk.tape import open_tape


def replay_tape(path: Path, settings: list[str], archetype: Archetype, page: Path, *, as_json: bool) -> None:
    options = Options.load(settings)
    check_report_path(page)
    with progress("Replaying") as on_progress, open_tape(path) as tape:
        summary = asyncio.run(replay(tape, options, archetype, on_progress))
    if as_json:
        print(msgspec.json.encode(summary).decode())
    else:
        facts = Table(Column(no_wrap=True), Column(justify="right"), Column(overflow="fold"), box=None)
        facts.show_header = False
        for row in report.rows(summary):
            facts.add_row(*row)
        Console(markup=False, emoji=False).print(facts)
        _rates(["Score"], ([band, *report.rate_cells(rate)] for band, rate in summary.by_band.items()))
    save(page, report.html(summary))


def fit_tape(path: Path, settings: list[str], calls_per_hour: float, out: Path, *, as_json: bool) -> None:
    if find_spec("numpy") is None:
        raise BadInput("fitting needs numpy: install tailkeeper[fit]")
    from tailkeeper.replay.fit import fit

    options = Options.load(settings)
    if out.exists():
        raise BadInput(f"{out} already exists: name another file with --out")
    if not calls_per_hour < options.desk.call_max_per_hour:
        raise BadInput(f"--calls-per-hour must be under a desk's limit of {options.desk.call_max_per_hour}")
    require_folder(out)
    with progress("Fitting") as on_progress, open_tape(path) as tape:
        samples = Samples(tape, options.market)
        asyncio.run(samples.collect(options.desk.hunt_interval, lambda done: on_progress(done / 2)))
        examples = samples.examples(options.desk.follow_rules)
        on_progress(0.75)
        fitted = fit(examples, options.desk, calls_per_hour)
    if as_json:
        print(msgspec.json.encode(fitted).decode())
    else:
        print(f"{fitted.looks:,} looks at {fitted.coins:,} coins. On hours held out of the fit:")
        print(f"log loss {min(fitted.log_loss.values())}, against {fitted.guess_log_loss} for the base rate")
        rows = (
            [f"{'* ' * bar.chosen}{bar.top_share:.2%}", f"{bar.calls_per_hour}", *report.rate_cells(bar.rate)]
            for bar in fitted.bars
        )
        _rates(["Top", "Calls/h"], rows)
    save(out, fitted.weights.text())


def _rates(first: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(
        *(Column(name, justify="right") for name in (*first, *report.RATE_HEADINGS)),
        box=SIMPLE_HEAD,
        padding=(0, 0, 0, 1),
    )
    for row in rows:
        table.add_row(*row)
    if table.rows:
        Console().print(table)
