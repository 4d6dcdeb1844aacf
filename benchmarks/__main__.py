"""Runs the benchmarks, each in a process of its own, and prints a table. See docs/performance.md."""

import argparse
import json
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from rich.console import Console
from rich.table import Column, Table

from benchmarks.rows import Figure, Row, rows_of

WITH_A_PEER = ("decide", "decisions", "logs", "curves", "stream", "verify")
ALONE = (
    "reaction",
    "crowd",
    "calls",
    "commands",
    "sdk",
    "market",
    "desks",
    "replay",
    "trading",
    "routes",
    "localnet",
)


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _cells(row: Row | Figure) -> list[str]:
    ours = [row.name, row.unit, _number(row.ours)]
    if isinstance(row, Row):
        held = "yes" if row.ratio >= row.target else "NO"
        return [*ours, _number(row.peer), f"{row.ratio:.1f}", f"{row.target:g} times", held]
    if row.limit is None:
        return ours
    return [*ours, "", "", f"at most {_number(row.limit)}", "yes" if row.ours <= row.limit else "NO"]


def _line(row: Row) -> str:
    figures = {"ours": row.ours, "peer": row.peer, "ratio": row.ratio, "target": row.target}
    return json.dumps({"name": row.name} | {name: round(value, 2) for name, value in figures.items()})


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(WITH_A_PEER + ALONE))
    parser.add_argument("--quick", action="store_true", help="only those with a peer, on less input")
    parser.add_argument("--json", action="store_true", help="a line for each row that has a peer")
    asked = parser.parse_args()
    if unknown := set(asked.names).difference(WITH_A_PEER, ALONE):
        parser.error(f"there is no benchmark named {min(unknown)}")
    table = Table("Name", "Unit", *(Column(name, justify="right") for name in ("Ours", "Peer", "Ratio")))
    for name in ("Target", "Holds"):
        table.add_column(name)
    for name in asked.names or WITH_A_PEER + (() if asked.quick or asked.json else ALONE):
        print(f"{name}…", file=sys.stderr)
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            rows = process.submit(rows_of, name, asked.quick).result()
        for row in rows:
            table.add_row(*_cells(row))
            if asked.json and isinstance(row, Row):
                print(_line(row), flush=True)
    if not asked.json:
        Console(width=None if sys.stdout.isatty() else 160).print(table)


if __name__ == "__main__":
    main()
