from pydantic import Field

from tailkeeper.settings import Settings
from tailkeeper_sdk.tail import MAX_LIFE_S


class CompanionSettings(Settings):
    decision_life_s: int = Field(default=120, ge=20, le=MAX_LIFE_S)
    """How long a decision stands, from when its facts were read. A model gets the first half to answer."""
    bill_margin_pct: int = Field(default=20, ge=0, le=1000)
    """Added to the costs that a bill passes on."""
    least_pot_sol: float = Field(default=0.02, ge=0)
    """A companion with less sleeps, since 1% of its pot would not pay a bill."""
    sweep_interval_s: int = Field(default=600, ge=10)
    """The least time between two sweeps of a coin's creator fees."""
    sweep_min_sol: float = Field(default=0.01, gt=0)
    """Creator fees wait on pump.fun until there is this much."""
    settle_interval_s: int = Field(default=21_600, ge=10)
    """How often a coin's new bills are paid out to its builder and the operator."""
