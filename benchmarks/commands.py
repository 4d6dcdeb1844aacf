"""How long a builder's commands take, each as a process, on the starter and on ten times as much."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.rows import Figure, Row

_TAILKEEPER = Path(sys.executable).with_name("tailkeeper")
_STARTS = 5


def seconds(*arguments: object) -> float:
    began = time.monotonic()
    subprocess.run([_TAILKEEPER, *map(str, arguments)], check=True, capture_output=True)
    return time.monotonic() - began


def _best_ms(run: Callable[[int], float]) -> float:
    return 1000 * min(map(run, range(_STARTS)))


def _change(path: Path, **fields: object) -> None:
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def _enlarge(project: Path) -> None:
    """To the most that the files may hold: 16 options of 10 sizes, each with its own code, and 64 rules."""
    actions = {code: f"burn_{code}" for code in range(1, 16)}
    options = [{"code": code, "name": name, "about": "Buy and burn."} for code, name in actions.items()]
    hold = {"code": 0, "name": "hold", "about": "Do nothing."}
    _change(project / "agent.json", options=[hold, *options], sizes=[f"level {n}" for n in range(10)])
    rules = [
        {"when": {"dip.hourBps": {"min": 7800 - 100 * n}}, "option": actions[1 + n % 15], "size": n % 10}
        for n in range(64)
    ]
    _change(project / "rules.json", rules=rules)
    lib = project / "src" / "lib.rs"
    arms = "".join(f"{code} => {name}(step, choice.size),\n" for code, name in actions.items())
    functions = "".join(
        f"""fn {name}(step: &mut Step, size: u8) -> Result<()> {{
            if size >= 10 {{ return Ok(()); }}
            let lamports = share(step.max_buy()?, (u16::from(size) + 1) * {500 + code});
            let bought = step.buy(lamports)?;
            step.burn(bought / {code}).map(drop)
        }}\n"""
        for code, name in actions.items()
    )
    body = f"match choice.option {{ {arms} _ => Ok(()) }}"
    act = f"fn act(step: &mut Step, choice: Choice) -> Result<()> {{ {body} }}"
    lib.write_text(f"{lib.read_text().partition('// The codes')[0]}{act}\n{functions}")


def _edited(project: Path) -> Path:
    with (project / "src" / "lib.rs").open("a") as lib:
        lib.write("// An edit.\n")
    return project


def _loop(project: Path, size: str, coins: int) -> Iterator[Figure]:
    yield Figure(f"check, {size}", _best_ms(lambda _: seconds("check", project)), "ms", 300)
    seconds("build", project)  # the first may install the toolchain
    yield Figure(f"build after an edit, {size}", seconds("build", _edited(project)), "s")
    yield Figure(f"test after an edit, {size}", seconds("test", _edited(project)), "s", 10)
    backtest = seconds("backtest", project, "--simulated", coins, "--report", project / "report.html")
    yield Figure(f"backtest over {coins} coins of a week, {size}", backtest, "s")


def rows(quick: bool) -> list[Row | Figure]:
    if quick:
        return []
    with tempfile.TemporaryDirectory() as scratch:
        starter, largest = Path(scratch, "agent-0"), Path(scratch, "agent-1")
        figures = [
            Figure("--help", _best_ms(lambda _: seconds("--help")), "ms", 300),
            Figure("new", _best_ms(lambda n: seconds("new", Path(scratch, f"agent-{n}"))), "ms"),
        ]
        _enlarge(largest)
        return [*figures, *_loop(starter, "the starter", 3), *_loop(largest, "the largest agent", 30)]
