"""The settings of a replay or a fit: the environment's, under those given on the command line."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import NamedTuple, Self

from tailkeeper.desks.settings import DeskSettings
from tailkeeper.market.settings import MarketSettings
from tailkeeper.settings import PREFIX
from tailkeeper_sdk.errors import BadInput

_DESK = frozenset(DeskSettings.model_fields) - {"trading", "trade_think_s", "trade_retry_s"}
_MARKET = frozenset({"market_poll_s", "market_push", "hunt_enrich"})


class Options(NamedTuple):
    desk: DeskSettings
    market: MarketSettings

    @classmethod
    def load(cls, assignments: Iterable[str] = ()) -> Self:
        """Each is NAME=VALUE, in any case, with or without the prefix."""
        given = dict(map(_assignment, assignments))
        desk = DeskSettings.load(trading="calls", **{name: given[name] for name in given.keys() & _DESK})
        return cls(desk, MarketSettings.load(**{name: given[name] for name in given.keys() & _MARKET}))

    def changed(self) -> dict[str, str]:
        """Those that are not at their defaults, wherever they were set."""
        return {
            f"{PREFIX}{name.upper()}": str(getattr(group, name))
            for group, names in ((self.desk, _DESK), (self.market, _MARKET))
            for name in sorted(names)
            if getattr(group, name) != type(group).model_fields[name].default
        }


def _assignment(text: str) -> tuple[str, str]:
    written, equals, value = text.partition("=")
    if not equals:
        raise BadInput(f"--set takes NAME=VALUE, not {written[:60]!r}")
    name = written.strip().upper().replace("-", "_").removeprefix(PREFIX).lower()
    if name not in _DESK | _MARKET:
        close = get_close_matches(name, _DESK | _MARKET, n=1)
        hint = f"; did you mean {close[0].upper()}?" if close else ""
        raise BadInput(f"{written[:60]!r} is not a setting that changes a replay{hint}")
    return name, value.strip()
