"""How this keeper reaches its cluster."""

from pydantic import Field, SecretStr

from tailkeeper.settings import Settings
from tailkeeper_sdk.pump.addresses import PUMP_PROGRAM
from tailkeeper_sdk.rpc import Rpc, Sender


class ChainSettings(Settings):
    rpc_url: SecretStr = SecretStr("https://api.mainnet-beta.solana.com")
    rpc_ws_url: SecretStr | None = None
    """The RPC's websocket. By default, the same address with ws in place of http."""
    rpc_rate: float = Field(default=4, ge=0)
    """Requests a second; 0 means no limit. The public endpoint allows 4 of any one method."""
    rpc_poll_s: float = Field(default=0.4, gt=0)
    """How often transactions in flight are asked about."""
    max_priority_fee: int = Field(default=200_000, ge=0)
    """Micro-lamports a compute unit."""

    @property
    def ws_url(self) -> str:
        if self.rpc_ws_url:
            return self.rpc_ws_url.get_secret_value()
        return "ws" + self.rpc_url.get_secret_value().removeprefix("http")

    def connect(self) -> Rpc:
        return Rpc.at(self.rpc_url.get_secret_value(), rate=self.rpc_rate)

    def sender(self, rpc: Rpc) -> Sender:
        return Sender(
            rpc, max_unit_price=self.max_priority_fee, contended=[PUMP_PROGRAM], poll_s=self.rpc_poll_s
        )
