"""What an operator can set for the desks."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from tailkeeper.desks.exits import ExitRules
from tailkeeper.desks.follow import FollowRules
from tailkeeper.desks.limits import CallLimits
from tailkeeper.desks.paper import PaperRules
from tailkeeper.settings import Settings


class DeskSettings(Settings):
    trading: Literal["off", "calls", "live"] = "calls"
    """`off` stops the desks, `calls` lets them call, and `live` also lets a coin's dev arm its desk."""

    hunt_interval: float = Field(60, ge=1, le=3_600)
    """Seconds between a desk's looks at the market."""
    hunt_min_score: int = Field(62, ge=0, le=100)
    """The least score of a candidate, before the desk's archetype moves the bar."""
    hunt_weights: Path | None = None
    """A file that `tailkeeper fit` wrote, in place of the weights that ship."""
    hunt_calibrate: bool = True
    """Whether the desks' shared record adjusts scores."""
    hunt_follow_skips: bool = True
    """Whether launches that were passed over are followed too, to learn from them."""
    record_days: float = Field(7, gt=0, le=365)
    """How far back the shared record looks."""

    call_hit_pct: float = Field(50, ge=1, le=10_000)
    """The rise over a call's price that makes it a hit."""
    call_window_min: float = Field(120, ge=1, le=10_080)
    """The minutes that a call has to hit."""
    call_max_per_hour: int = Field(6, ge=1, le=3_600)
    """The most calls that one desk makes in an hour."""
    call_max_open: int = Field(10, ge=1, le=1_000)
    """The most undecided calls that one desk has."""

    trade_think_s: float = Field(120, gt=0, le=1_200)
    """How long a desk's model has to answer."""
    trade_retry_s: float = Field(180, ge=0, le=86_400)
    """How long a desk waits after its model has failed."""

    trade_max_sol: float = Field(0.05, ge=0.001, le=10)
    """The largest buy, real or on paper."""
    trade_slippage_pct: float = Field(10, ge=0, le=50)
    """How much worse than its quote a trade may fill."""
    exit_stop_pct: float = Field(25, ge=1, le=100)
    """The loss at which a position is sold."""
    exit_take_pct: float = Field(50, ge=1, le=10_000)
    """The gain at which part of a position is sold."""
    exit_take_share_pct: float = Field(50, ge=1, le=100)
    """How much of the position that part is."""
    exit_trail_pct: float = Field(30, ge=1, le=100)
    """The rest is sold this far under its peak."""
    paper_delay_s: float = Field(2, ge=0, le=60)
    """How long a paper trade takes to fill."""
    paper_fee_lamports: int = Field(55_000, ge=0, le=10**8)
    """The network's fee that a paper trade is charged."""

    @property
    def window_s(self) -> float:
        return self.call_window_min * 60

    @property
    def call_limits(self) -> CallLimits:
        return CallLimits(self.call_max_per_hour, self.call_max_open, self.window_s)

    @property
    def exit_rules(self) -> ExitRules:
        percents = (self.exit_stop_pct, self.exit_take_pct, self.exit_take_share_pct, self.exit_trail_pct)
        return ExitRules(*map(_bps, percents))

    @property
    def follow_rules(self) -> FollowRules:
        stake, slippage = round(self.trade_max_sol * 10**9), _bps(self.trade_slippage_pct)
        paper = PaperRules(stake, slippage, self.paper_delay_s, self.paper_fee_lamports, self.exit_rules)
        return FollowRules(_bps(self.call_hit_pct), self.window_s, paper)


def _bps(percent: float) -> int:
    return round(percent * 100)
