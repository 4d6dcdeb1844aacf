"""The market's settings."""

from typing import Annotated

from pydantic import Field, SecretStr, field_validator
from pydantic_settings import NoDecode

from tailkeeper.settings import Settings

PUMPPORTAL_URL = "wss://pumpportal.fun/api/data"


class MarketSettings(Settings):
    market_feed_url: SecretStr | None = None
    """The websocket of launches. Unset, PumpPortal on mainnet and none elsewhere. Empty turns it off."""
    market_poll_s: float = Field(8, ge=0.1, le=30)
    """Seconds between reads of the curves that are watched."""
    market_push: bool = False
    """Also take every pump.fun trade from the RPC's websocket. It uses much more of a plan."""
    hunt_enrich: bool = True
    """Whether promising launches get a closer look: their holders and their metadata."""
    ipfs_gateways: Annotated[tuple[str, ...], NoDecode] = ("https://pump.mypinata.cloud", "https://ipfs.io")
    """Where launches' metadata is fetched, separated by commas. Empty fetches none."""

    def feed_url(self, *, mainnet: bool) -> str | None:
        """None means that the market is off."""
        if self.market_feed_url is None:
            return PUMPPORTAL_URL if mainnet else None
        return self.market_feed_url.get_secret_value().strip() or None

    @field_validator("market_feed_url")
    @classmethod
    def _websocket(cls, url: SecretStr | None) -> SecretStr | None:
        text = url.get_secret_value().strip() if url else ""
        if text and not text.startswith(("ws://", "wss://")):
            raise ValueError("must start with ws:// or wss://, or be empty")
        return url

    @field_validator("ipfs_gateways", mode="before")
    @classmethod
    def _listed(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("ipfs_gateways")
    @classmethod
    def _origins(cls, gateways: tuple[str, ...]) -> tuple[str, ...]:
        if not all(gateway.startswith(("http://", "https://")) for gateway in gateways):
            raise ValueError("must be http:// or https:// addresses with commas between them")
        return tuple(gateway.rstrip("/").removesuffix("/ipfs") for gateway in gateways)
