"""What an operator can set for armed desks, beyond what paper trades share with them."""

from pydantic import Field

from tailkeeper.desks.settings import DeskSettings
from tailkeeper.trading.limits import Limits
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL


class TradingSettings(DeskSettings):
    onchain_signing: bool = False
    """Lets agent wallets sign. Without it nothing is bought, sold or withdrawn."""
    allow_mainnet_signing: bool = False
    """Lets them sign on mainnet too, which is known by its genesis hash."""

    trade_reserve_sol: float = Field(0.02, ge=0.02, le=10)
    """Trading SOL that is never spent on a buy, so that sales can pay their fees."""
    trade_share_pct: float = Field(10, ge=0.1, le=100)
    """The largest buy, as a share of the trading SOL above the reserve."""
    trade_max_positions: int = Field(3, ge=1, le=20)
    """How many coins an armed desk may hold at once."""
    trade_day_sol: float = Field(0.5, ge=0.001, le=1_000)
    """How much a desk may buy in any 24 hours."""
    trade_day_loss_sol: float = Field(0.2, ge=0.001, le=1_000)
    """A desk that loses this much within 24 hours buys nothing for the next 24."""
    trade_coin_sol: float = Field(0.5, ge=0.001, le=1_000)
    """How much all desks together may put into one coin."""
    exit_max_slippage_pct: float = Field(50, ge=1, le=99)
    """A sale's slippage doubles with each failure, up to this. A failure at this bound raises an alert."""

    @property
    def limits(self) -> Limits:
        paper = self.follow_rules.paper
        return Limits(
            buy=paper.stake,
            share_bps=round(self.trade_share_pct * 100),
            positions=self.trade_max_positions,
            day=round(self.trade_day_sol * LAMPORTS_PER_SOL),
            loss=round(self.trade_day_loss_sol * LAMPORTS_PER_SOL),
            coin=round(self.trade_coin_sol * LAMPORTS_PER_SOL),
            reserve=round(self.trade_reserve_sol * LAMPORTS_PER_SOL),
            slippage_bps=paper.slippage_bps,
            widest_slippage_bps=max(round(self.exit_max_slippage_pct * 100), paper.slippage_bps),
            exits=paper.exits,
        )
