"""The eight facts, in numbers and in words. Models are weak at thresholds, so the words do the comparing."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from tailkeeper.companions.history import Window
from tailkeeper.companions.holders import Headcount
from tailkeeper.companions.wording import duration, percent, sol, tokens
from tailkeeper_sdk.decisions.measures import change_bps
from tailkeeper_sdk.decisions.record import Fact, State
from tailkeeper_sdk.declarations.agent import Option
from tailkeeper_sdk.declarations.catalog import NUMBERS, FactName
from tailkeeper_sdk.pump.maths import BPS
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL as SOL


class Trading(NamedTuple):
    price: int
    """Lamports for a million tokens."""
    depth: int
    graduated: bool
    hour: Window
    day: Window


class Situation(NamedTuple):
    trading: Trading | None
    """None between a curve's completion and its pool's creation."""
    headcount: Headcount | None
    pot_lamports: int
    pot_tokens: int
    last_action: Option | None
    idle_s: int
    """Since the last action, or since the launch."""
    spent_today: int


_Built = tuple[tuple[int, ...], str] | None


def state_of(situation: Situation, wanted: Iterable[FactName]) -> State:
    def fact(name: FactName) -> Fact | None:
        built = _BUILDERS[name](situation)
        return built and Fact(dict(zip(NUMBERS[name], map(int, built[0]), strict=True)), built[1])

    return {name: fact(name) for name in wanted}


def _band(value: int, edges: Sequence[int], words: Sequence[str]) -> str:
    return words[bisect_right(edges, value)]


def _windowed(describe: Callable[[Trading], tuple[tuple[int, ...], str]]) -> Callable[[Situation], _Built]:
    def build(situation: Situation) -> _Built:
        if (trading := situation.trading) is None:
            return None
        numbers, words = describe(trading)
        if trading.day.gap:
            words += f" Some trades of the last {'hour' if trading.hour.gap else 'day'} are missing."
        return (*numbers, trading.hour.gap, trading.day.gap), words

    return build


@_windowed
def _price(trading: Trading) -> tuple[tuple[int, ...], str]:
    hour, day = (change_bps(window.open, trading.price) for window in (trading.hour, trading.day))
    trend = _band(
        hour, (-2000, -300, 300, 2000), ("falling fast", "falling", "flat", "rising", "rising fast")
    )
    moves = [f"{'down' if change < 0 else 'up'} {percent(abs(change))}" for change in (hour, day)]
    words = (
        f"A million tokens cost {sol(trading.price)}, {moves[0]} in an hour and {moves[1]} in a day: {trend}."
    )
    return (trading.price, hour, day), words


@_windowed
def _dip(trading: Trading) -> tuple[tuple[int, ...], str]:
    hour, day = (
        (each.high - trading.price) * BPS // max(each.high, 1) for each in (trading.hour, trading.day)
    )
    kind = _band(
        hour, (500, 1500, 3000, 5000), ("no dip", "a slight dip", "a dip", "a deep dip", "a collapse")
    )
    return (
        hour,
        day,
    ), f"The price is {percent(hour)} under the hour's high and {percent(day)} under the day's: {kind}."


@_windowed
def _volume(trading: Trading) -> tuple[tuple[int, ...], str]:
    hour, day = (window.bought + window.sold for window in (trading.hour, trading.day))
    pace = _band(
        hour, (SOL // 10, 5 * SOL, 100 * SOL), ("almost nobody trades", "quiet", "active", "very busy")
    )
    return (hour, day), f"{sol(hour)} was traded in the last hour and {sol(day)} in the last day: {pace}."


@_windowed
def _flow(trading: Trading) -> tuple[tuple[int, ...], str]:
    hour, day = (window.bought - window.sold for window in (trading.hour, trading.day))
    lead = _band(hour, (-SOL // 2, SOL // 2), ("sellers lead", "balanced", "buyers lead"))
    flows = [f"{sol(abs(net))} {'went out' if net < 0 else 'came in'}" for net in (hour, day)]
    words = f"On balance {flows[0]} over the last hour and {flows[1]} over the last day: {lead}."
    return (hour, day), words


def _depth(situation: Situation) -> _Built:
    if (trading := situation.trading) is None:
        return None
    kind = _band(trading.depth, (5 * SOL, 60 * SOL), ("thin", "moderate", "deep"))
    venue = "pool" if trading.graduated else "curve"
    return (trading.depth, trading.graduated), f"The {venue} holds {sol(trading.depth)}: {kind}."


def _holders(situation: Situation) -> _Built:
    if (headcount := situation.headcount) is None:
        return None
    holders, change, gap = headcount
    since = "at the oldest count, since part of the day is missing" if gap else "a day ago"
    trend = _band(change, (0, 1), ("shrinking", "steady", "growing"))
    return headcount, f"{holders:,} wallets hold the coin, against {holders - change:,} {since}: {trend}."


def _pot(situation: Situation) -> _Built:
    lamports, held = situation.pot_lamports, situation.pot_tokens
    kind = _band(lamports, (SOL, 20 * SOL), ("small", "medium", "large"))
    return (lamports, held), f"The pot holds {sol(lamports)} and {tokens(held)}: a {kind} pot."


def _last(situation: Situation) -> _Built:
    action, age, spent = situation.last_action, situation.idle_s, situation.spent_today
    if action is None:
        return (0, age, spent), f"The agent has not acted since the launch, {duration(age)} ago."
    words = (
        f"The last action was {action.name}, {duration(age)} ago. The last day's actions spent {sol(spent)}."
    )
    return (action.code, age, spent), words


_BUILDERS: dict[FactName, Callable[[Situation], _Built]] = {
    "price": _price,
    "dip": _dip,
    "depth": _depth,
    "volume": _volume,
    "flow": _flow,
    "holders": _holders,
    "pot": _pot,
    "last": _last,
}
