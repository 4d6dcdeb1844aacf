"""The lines of a desk's log, and its PAD.md."""

import re
from collections.abc import Sequence

from tailkeeper.desks.limits import Limit
from tailkeeper.desks.rates import describe
from tailkeeper.models.text import one_line
from tailkeeper_sdk.replies.coins import MAX_DIRECTIVE, Coin
from tailkeeper_sdk.replies.desks import Call, Line, Standing
from tailkeeper_sdk.replies.market import Sighting
from tailkeeper_sdk.replies.record import Record

HUNTING = "Hunting…"
LIMITS: dict[Limit, str] = {
    "hourly": "This hour's calls are used up",
    "open": "Too many calls are open to make another",
}
_REASONS_GIVEN = 3
_MARKUP = re.compile(r"[\\`*_\[\]<>&!#|~:@.]")


def cleared(listed: Sequence[Sighting], bar: int) -> str:
    best, *others = listed
    return f"Over the bar of {bar}: " + ", ".join(
        [_scored(best), *(f"${o.ticker} {o.score}" for o in others)]
    )


def quiet(bar: int) -> str:
    return f"Nothing new is over the bar of {bar}"


def screen_reason(sighting: Sighting) -> str:
    best = sorted(sighting.tags, key=lambda tag: -tag.points)[:_REASONS_GIVEN]
    return f"Best score over the bar: {', '.join(tag.text for tag in best)}"


def called(call: Call) -> Line:
    launch = call.launch
    text = f"Called {_scored(launch)} at {launch.cap / 1e9:.0f} SOL. {call.why}"
    return Line(call.desk, launch.at, "call", text, call.thinker, call.think_s)


def hit(call: Call, now: float) -> Line:
    return Line(call.desk, now, "hit", f"${call.launch.ticker} hit: {call.result.peak:+.0%}", call.thinker)


def closed(call: Call, now: float) -> Line:
    result = call.result
    if result.outcome == "void":
        text = f"${call.launch.ticker} is void: its price could not be followed"
    else:
        last = result.now_cap / call.launch.cap - 1
        text = f"${call.launch.ticker} closed, {result.outcome}: peak {result.peak:+.0%}, now {last:+.0%}"
    return Line(call.desk, now, "closed", text, call.thinker)


def pad(coin: Coin, standing: Standing, calls: Sequence[Call], record: Record) -> str:
    """PAD.md: a desk's brief and record, for people and for other agents."""
    lines = [f"# The desk of ${_plain(coin.ticker)}", "", f"- Archetype: {coin.archetype}"]
    if coin.directive:
        lines.append(f"- Directive: {_plain(coin.directive)}")
    lines.append(f"- Calls: {standing.calls}, of which {standing.open} open and {standing.void} void")
    lines += [f"- Record: {describe(standing.rate)}", "", f"## {record.lines[0].rstrip(':')}", ""]
    lines += record.lines[1:]
    if calls:
        lines += ["", "## Latest calls", ""]
        lines += [
            f"- {_scored(call.launch)}, by the {call.thinker}: {call.result.outcome or 'open'},"
            f" peak {call.result.peak:+.0%}"
            for call in calls
        ]
    return "\n".join(lines) + "\n"


def _scored(sighting: Sighting) -> str:
    notes = f" [{sighting.base}, {', '.join(sighting.notes)}]" if sighting.notes else ""
    return f"${sighting.ticker} {sighting.score}{notes}"


def _plain(text: str) -> str:
    """Character references show as text in any Markdown reader, which backslashes do not."""
    return _MARKUP.sub(lambda mark: f"&#{ord(mark[0])};", one_line(text, MAX_DIRECTIVE))
