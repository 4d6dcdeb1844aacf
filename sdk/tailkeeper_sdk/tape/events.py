"""What happens in a market. `at` is when it became known, in Unix seconds; amounts are base units."""

from typing import Annotated

from msgspec import Meta, Struct

from tailkeeper_sdk.pump.maths import Reserves

Time = Annotated[float, Meta(ge=0, lt=2**35)]
Amount = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Reserve = Annotated[int, Meta(gt=0, le=2**63 - 1)]
Share = Annotated[float, Meta(ge=0, le=1)]
Address = Annotated[str, Meta(min_length=1, max_length=44)]


class _Event(Struct, frozen=True, gc=False, omit_defaults=True, tag=str.lower):
    at: Time


class Launched(_Event, frozen=True):
    """A new coin. Its symbol, name and uri are a stranger's raw text."""

    mint: Address
    created_at: Time
    symbol: str = ""
    name: str = ""
    uri: str = ""
    creator: Address | None = None
    launch_buy: Amount | None = None
    mayhem: bool | None = None
    peak_cap: Amount | None = None  # its highest market cap so far, where it was announced late
    streamed: bool = False  # each of its trades follows as a Traded


class Priced(_Event, frozen=True):
    """The reserves of a curve that is quoted in SOL."""

    mint: Address
    virtual_sol: Reserve
    virtual_tokens: Reserve
    real_tokens: Amount
    slot: Amount = 0  # 0 where the source has no slots
    mayhem: bool | None = None

    @property
    def reserves(self) -> Reserves:
        return Reserves(self.virtual_sol, self.virtual_tokens, self.real_tokens)


class Traded(Priced, frozen=True, kw_only=True):
    """One trade, with the reserves that it left."""

    trader: Address
    is_buy: bool
    lamports: Amount


class OtherQuote(_Event, frozen=True):
    """The curve is quoted in another mint, so it has no price in SOL."""

    mint: Address


class Graduated(_Event, frozen=True):
    mint: Address


class Inspected(_Event, frozen=True):
    """Facts from the closer look. None leaves a fact as it was."""

    mint: Address
    dev_holds: Share | None = None
    top_share: Share | None = None
    socials: tuple[str, ...] | None = None


class Outage(_Event, frozen=True):
    """No price can be read from now until a Restored."""


class Restored(_Event, frozen=True):
    pass


Event = Launched | Priced | Traded | OtherQuote | Graduated | Inspected | Outage | Restored
