"""Every group of settings. A name that is in none of them is refused as a slip."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args, get_origin

from pydantic import SecretStr
from pydantic.fields import FieldInfo

from tailkeeper.chain import ChainSettings
from tailkeeper.cluster.settings import ClusterSettings
from tailkeeper.companions.settings import CompanionSettings
from tailkeeper.desks.settings import DeskSettings
from tailkeeper.keystore import KeystoreSettings
from tailkeeper.launching.pinning import PinningSettings
from tailkeeper.market.settings import MarketSettings
from tailkeeper.models.settings import ModelSettings
from tailkeeper.operations.settings import OperatorSettings
from tailkeeper.settings import Settings, variable
from tailkeeper.trading.settings import TradingSettings
from tailkeeper.workshop.settings import WorkshopSettings
from tailkeeper_api.settings import SiteSettings

GROUPS: dict[str, type[Settings]] = {
    "Cluster": ChainSettings,
    "Operator": OperatorSettings,
    "Keystore": KeystoreSettings,
    "Site": SiteSettings,
    "Coin metadata": PinningSettings,
    "Models": ModelSettings,
    "Companions": CompanionSettings,
    "Workshop": WorkshopSettings,
    "Market": MarketSettings,
    "Desks": DeskSettings,
    "Armed desks": TradingSettings,
    "Several keepers": ClusterSettings,
}
_BOUNDS = {"ge": "at least", "gt": "over", "le": "at most", "lt": "under"}


class Setting(NamedTuple):
    group: str
    name: str
    field: FieldInfo

    @property
    def about(self) -> str:
        return " ".join((self.field.description or "").split())

    @property
    def default(self) -> str | None:
        """As an operator would type it."""
        value = self.field.default
        if isinstance(value, SecretStr):
            return value.get_secret_value()
        if isinstance(value, tuple):
            return ",".join(value)
        return None if value is None else str(value).lower() if isinstance(value, bool) else str(value)

    @property
    def allowed(self) -> str:
        kind = self.field.annotation
        if get_origin(kind) is Literal:
            return " or ".join(map(str, get_args(kind)))
        return ", ".join(
            f"{words} {getattr(rule, bound)}"
            for rule in self.field.metadata
            for bound, words in _BOUNDS.items()
            if hasattr(rule, bound)
        )

    @property
    def secret(self) -> bool:
        return SecretStr in (self.field.annotation, *get_args(self.field.annotation))


def every() -> Iterator[Setting]:
    """One that a group inherits belongs to the earlier group."""
    seen: set[str] = set()
    for title, group in GROUPS.items():
        for name, field in group.model_fields.items():
            if name not in seen:
                seen.add(name)
                yield Setting(title, variable(name), field)
