"""How this keeper reaches its cluster."""

import asyncio

from prometheus_client import Counter
from pydantic import AnyUrl, Field, SecretStr, ValidationError, ValidationInfo, field_validator
from solders.pubkey import Pubkey

from tailkeeper.metrics import REGISTRY
from tailkeeper.settings import Settings
from tailkeeper_sdk.pump.accounts import Global
from tailkeeper_sdk.pump.addresses import GLOBAL
from tailkeeper_sdk.rpc import HttpTransport, Rpc, Sender
from tailkeeper_sdk.rpc.client import MAINNET_GENESIS
from tailkeeper_sdk.rpc.failover import Failover

_REQUESTS = Counter(
    "tailkeeper_rpc_requests", "By the endpoint's place in the setting", ["endpoint", "ok"], registry=REGISTRY
)
# With another endpoint to turn to, a silent one is given up sooner.
_DEADLINE_ALONE_S, _DEADLINE_S = 30, 10
_RECIPIENTS_LIFE_S = 3600


def cluster_name(genesis: str) -> str:
    return "mainnet" if genesis == MAINNET_GENESIS else f"the test network {genesis[:8]}"


def require_url(url: SecretStr, scheme: str) -> SecretStr:
    """For a setting's validator. The scheme may end in s."""
    text = url.get_secret_value()
    try:
        if (
            text.startswith((f"{scheme}://", f"{scheme}s://"))
            and text.split() == [text]
            and AnyUrl(text).host
        ):
            return url
    except ValidationError:
        pass
    raise ValueError(f"must be an address that starts with {scheme}:// or {scheme}s://")


def _listed(urls: SecretStr) -> list[str]:
    return urls.get_secret_value().replace(",", " ").split()


class _FeeRecipients:
    """What pump.fun's traders compete to write. A node prices only writable accounts, so not the program."""

    def __init__(self, rpc: Rpc) -> None:
        self._rpc = rpc
        self._known: tuple[float, tuple[Pubkey, ...]] | None = None

    async def __call__(self) -> tuple[Pubkey, ...]:
        now = asyncio.get_running_loop().time()
        if self._known is None or now - self._known[0] > _RECIPIENTS_LIFE_S:
            account = await self._rpc.account(GLOBAL)
            pump = Global.from_bytes(account.data) if account and account.data else None
            self._known = now, pump.fee_recipients + pump.buyback_recipients if pump else ()
        return self._known[1]


class ChainSettings(Settings):
    rpc_url: SecretStr = SecretStr("https://api.mainnet-beta.solana.com")
    """The cluster's RPC. With several, separated by commas, the next is used when one fails."""
    rpc_ws_url: SecretStr | None = None
    """The RPC's websocket, or several. By default, the same addresses with ws in place of http."""
    rpc_rate: float = Field(default=4, ge=0)
    """Requests a second; 0 means no limit. The public endpoint allows 4 of any one method."""
    rpc_poll_s: float = Field(default=0.4, gt=0)
    """How often transactions in flight are asked about."""
    max_priority_fee: int = Field(default=200_000, ge=0)
    """The most that a transaction bids, in micro-lamports a compute unit."""

    @field_validator("rpc_url", "rpc_ws_url")
    @classmethod
    def _addresses(cls, urls: SecretStr | None, info: ValidationInfo) -> SecretStr | None:
        scheme = "http" if info.field_name == "rpc_url" else "ws"
        if urls is not None and (urls or scheme == "http"):
            for url in _listed(urls) or [""]:
                require_url(SecretStr(url), scheme)
        return urls

    @property
    def urls(self) -> list[str]:
        return _listed(self.rpc_url)

    @property
    def ws_url(self) -> str:
        """As `stay_connected` takes it: several have spaces between them."""
        derived = ["ws" + url.removeprefix("http") for url in self.urls]
        return " ".join(_listed(self.rpc_ws_url) if self.rpc_ws_url else derived)

    def connect(self) -> Rpc:
        deadline_s = _DEADLINE_S if len(self.urls) > 1 else _DEADLINE_ALONE_S
        endpoints = Failover(
            [HttpTransport(url, deadline_s=deadline_s) for url in self.urls],
            on_result=lambda number, ok: _REQUESTS.labels(number, str(ok).lower()).inc(),
        )
        return Rpc(endpoints, rate=self.rpc_rate)

    def sender(self, rpc: Rpc) -> Sender:
        return Sender(
            rpc, max_unit_price=self.max_priority_fee, contended=_FeeRecipients(rpc), poll_s=self.rpc_poll_s
        )
