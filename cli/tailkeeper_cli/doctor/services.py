"""What else a keeper talks to: the market's feed, the models and the webhook."""

import asyncio
import time
from contextlib import suppress

import httpx
import msgspec

from tailkeeper.market.portal import first_event
from tailkeeper.market.settings import MarketSettings
from tailkeeper.models.probe import probe
from tailkeeper.models.service import Models
from tailkeeper.models.settings import ModelSettings
from tailkeeper.operations import webhook
from tailkeeper.operations.settings import OperatorSettings
from tailkeeper.store.database import Database
from tailkeeper_api.settings import SiteSettings
from tailkeeper_cli.doctor.findings import Findings, fail, ok, warn
from tailkeeper_sdk.replies.service import State

_FEED_S = 60  # a healthy feed has been quiet for 43 s
_MEND_FEED = "Check TAILKEEPER_MARKET_FEED_URL. PumpPortal bans a second connection for up to an hour."


async def keeper_and_feed(*, mainnet: bool) -> Findings:
    """A running keeper is asked about its feed, which allows each client one connection."""
    state, health = await _ask_keeper()
    if health is None:
        yield ok("keeper", "not running here")
    elif health.is_success:
        yield ok("keeper", "running, and every loop makes progress")
    else:
        yield fail("keeper", health.text[:300], "Its log names the cause.")
    if (url := MarketSettings.load().feed_url(mainnet=mainnet)) is None:
        yield ok("feed", "the market is off, so desks have nothing to call")
    elif state:
        connected = state.market.feed_connected
        yield ok("feed", "the keeper is connected") if connected else fail("feed", "disconnected", _MEND_FEED)
    else:
        try:
            await asyncio.wait_for(first_event(url), _FEED_S)
            yield ok("feed", "it announced a coin")
        except TimeoutError:
            yield fail("feed", f"it announced no coin in {_FEED_S} s", _MEND_FEED)


async def _ask_keeper() -> tuple[State, httpx.Response] | tuple[None, None]:
    site = SiteSettings.load()
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(site.host, site.host)
    with suppress(httpx.HTTPError, httpx.InvalidURL, msgspec.DecodeError, UnicodeDecodeError):
        url = httpx.URL(scheme="http", host=host, port=site.port)
        async with httpx.AsyncClient(base_url=url, trust_env=False) as http:
            state = msgspec.json.decode((await http.get("/state")).content, type=State)
            if state.program == OperatorSettings.load().program:
                return state, await http.get("/healthz")
    return None, None


async def models() -> Findings:
    with Database.in_memory() as database:
        async with Models(ModelSettings.load(), database) as configured:
            probes = await probe(configured)
    for each in probes:
        detail = f"{each.model}, for {each.use}: {each.detail}"
        yield ok("model", detail) if each.ok else fail("model", detail, "Check its address, name and key.")
    if not probes:
        yield ok("model", "none is set, so agents follow their rules.json and desks their screen")


async def alerts(*, post: bool) -> Findings:
    if not (url := OperatorSettings.load().alert_url.get_secret_value()):
        yield warn("alerts", "they are only logged", "Set TAILKEEPER_ALERT_URL.")
    elif not post:
        yield ok("alerts", "a webhook is set; --alert tries it")
    elif fault := await webhook.post(
        url, webhook.Message("test", "doctor", time.time(), "Tailkeeper: a test")
    ):
        yield fail("alerts", f"the webhook failed: {fault}", "Check TAILKEEPER_ALERT_URL.")
    else:
        yield ok("alerts", "the webhook took a test alert")
