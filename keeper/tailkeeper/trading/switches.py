"""The operator's switches."""

from pathlib import Path
from typing import NamedTuple

from tailkeeper.trading.reasons import Reason

SELL_ONLY_FILE = "sell-only"


class Switches(NamedTuple):
    live: bool
    signing: bool
    mainnet: bool
    mainnet_allowed: bool
    has_key: bool
    data: Path

    def against_signing(self) -> Reason | None:
        """Sales and withdrawals need only this, so that turning trading off strands nothing."""
        if not self.signing:
            return Reason.SIGNING_OFF
        if self.mainnet and not self.mainnet_allowed:
            return Reason.MAINNET_OFF
        return Reason.NO_KEYSTORE_KEY if self.mainnet and not self.has_key else None

    def against_arming(self) -> Reason | None:
        return self.against_signing() if self.live else Reason.TRADING_OFF

    def against_buying(self) -> Reason | None:
        """Sell-only is a file, so that it acts at once on a running keeper and outlasts a restart."""
        return self.against_arming() or (Reason.SELL_ONLY if (self.data / SELL_ONLY_FILE).exists() else None)
