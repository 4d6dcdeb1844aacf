"""A backtest as rows of text, and as one HTML file that loads nothing."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from tailkeeper.building.backtest.results import Backtest, Coin, Point, Run
from tailkeeper.companions.wording import duration, sol, tokens
from tailkeeper.models.text import one_line

HEADINGS = ("Coin", "Life", "Actions", "Pot, agent", "Pot, holding", "Price, against holding")
_WIDTH, _HEIGHT, _GRID_LINES = 400, 160, 4


class Plot(NamedTuple):
    """In the SVG's units, from its top left corner."""

    agent: str
    hold: str
    grid: list[tuple[float, str]]
    marks: list[tuple[float, float, str, str]]
    """Each action's place, option and words."""


def label(coin: Coin) -> str:
    return f"simulated: {coin.name}" if coin.simulated else f"recorded: {one_line(coin.name, 44)[:8]}"


def row(coin: Coin) -> tuple[str, ...]:
    ours, held = coin.agent.points[-1], coin.hold.points[-1]
    lift = f"{ours.price / held.price - 1:+.1%}"
    return (
        label(coin),
        duration(coin.seconds),
        f"{len(coin.agent.acts):,}",
        sol(ours.worth),
        sol(held.worth),
        lift,
    )


def details(runs: list[Run]) -> list[tuple[str, str]]:
    """A label and its words, over all the runs. What did not happen is left out."""

    def counted(counts: Callable[[Run], Counter[str] | dict[str, int]]) -> str:
        total = sum((Counter(counts(run)) for run in runs), Counter[str]())
        return ", ".join(f"{name} {count:,}" for name, count in total.most_common())

    def added(amount: Callable[[Run], int], words: Callable[[int], str]) -> str:
        return words(total) if (total := sum(map(amount, runs))) else ""

    told = {
        "Actions": counted(lambda run: Counter(act.option for act in run.acts)) or "none",
        "Actions that moved nothing": added(lambda run: run.idle, "{:,}".format),
        "Refused": counted(lambda run: run.refusals),
        "Holds": counted(lambda run: run.holds),
        "Sleeps": counted(lambda run: run.sleeps),
        "Bought for": added(lambda run: run.cost, sol),
        "Sold for": added(lambda run: run.proceeds, sol),
        "Burned": added(lambda run: run.burned, tokens),
        "Given to holders": added(lambda run: run.given, tokens),
        "Bills": added(lambda run: run.bills, sol),
    }
    return [(name, words) for name, words in told.items() if words]


def html(backtest: Backtest) -> str:
    pages = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    pages.filters |= {"sol": sol, "duration": duration, "label": label, "row": row, "details": details}
    options = sorted({act.option for coin in backtest.coins for act in coin.agent.acts})
    return pages.get_template("report.html").render(
        backtest=backtest, headings=HEADINGS, options=options, plot=_plot
    )


def _plot(coin: Coin, measure: str) -> Plot:
    top = max(getattr(point, measure) for run in (coin.agent, coin.hold) for point in run.points) or 1

    def place(at: int, value: int) -> tuple[float, float]:
        return round(_WIDTH * at / coin.seconds, 1), round(_HEIGHT * (1 - min(value / top, 1)), 1)

    def line(points: list[Point]) -> str:
        return " ".join("{},{}".format(*place(point.at, getattr(point, measure))) for point in points)

    levels = (top * step // _GRID_LINES for step in range(_GRID_LINES + 1))
    acts = coin.agent.acts if measure == "price" else ()
    # Of the actions that would be drawn on top of each other, the last stands for all.
    marks = {
        (act.option, round(x / 2)): (x, y, act.option, f"{duration(act.at)}: {act.did}")
        for act in acts
        for x, y in [place(act.at, act.price)]
    }
    grid = [(place(0, level)[1], sol(level)) for level in levels]
    return Plot(line(coin.agent.points), line(coin.hold.points), grid, list(marks.values()))
