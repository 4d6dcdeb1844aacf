"""What every route and page is given."""

from dataclasses import dataclass
from typing import NamedTuple

from solders.keypair import Keypair

from tailkeeper.keeper import Keeper
from tailkeeper.launching.service import Launching
from tailkeeper_api.settings import SiteSettings
from tailkeeper_api.signin import Challenges
from tailkeeper_api.stream.hub import Hub
from tailkeeper_api.stream.response import Streams
from tailkeeper_sdk.replies.service import Source


class Demo(NamedTuple):
    wallet: Keypair
    """Funded, on the local chain. Any visitor may sign with it."""
    rpc_url: str
    """The local chain's. It is shown to visitors, as no provider's may be."""


@dataclass(frozen=True)
class Site:
    keeper: Keeper
    settings: SiteSettings
    source: Source
    demo: Demo | None
    hub: Hub
    streams: Streams
    launching: Launching
    challenges: Challenges
