"""A whole keeper and its site, on real sockets, beside a local chain."""

import hashlib
import json
from contextlib import AsyncExitStack, asynccontextmanager

import httpx
import pytest
from solders.keypair import Keypair
from solders.system_program import transfer
from starlette.requests import Request
from starlette.responses import JSONResponse

from tailkeeper.chain import ChainSettings
from tailkeeper.companions.settings import CompanionSettings
from tailkeeper.market.settings import MarketSettings
from tailkeeper.store import agents, events
from tailkeeper_api.app import create_app
from tailkeeper_api.server import serving
from tailkeeper_api.settings import SiteSettings
from tailkeeper_api.site import Demo
from tailkeeper_cli.wiring import Setup, running_keeper
from tailkeeper_sdk.approval import terms_for
from tailkeeper_sdk.bundled import COMPANION, STARTER
from tailkeeper_sdk.client.api import Client
from tailkeeper_sdk.client.launching import KeyWallet, see_through, sign_in
from tailkeeper_sdk.clock import ScaledClock
from tailkeeper_sdk.companion import admin
from tailkeeper_sdk.companion.accounts import Roles
from tailkeeper_sdk.companion.addresses import config_address
from tailkeeper_sdk.localnet.genesis import ADMIN, local_key
from tailkeeper_sdk.replies.launches import NewCoin, Progress
from tailkeeper_sdk.sysvars import chain_time
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL as SOL
from tests.companions.rig import declarations
from tests.localnet.fixtures import running

AGENT_KEY, FEE_PAYER = local_key("site agent"), local_key("site fee payer")
URI = "https://example.invalid/coin.json"
WITH_AGENT = {"script": str(STARTER.id), "first_buy": SOL, "pot_seed": 5 * SOL}
PNG = b"\x89PNG\r\n\x1a\n" + bytes(64)


class User:
    """A funded wallet that has signed in."""

    def __init__(self, key, client):
        self.key, self.client, self.wallet, self.address = key, client, KeyWallet(key), str(key.pubkey())

    async def begin(self, **fields):
        coin = NewCoin(**{"name": "Paper Kite", "ticker": "KITE", "uri": URI} | fields)
        return await self.client.post("/tokens", Progress, coin)

    async def land(self, progress, steps=None):
        """All that is left, or only the first few `steps`."""
        landed = []
        async for step in see_through(self.client, self.wallet, progress):
            landed.append(step)
            if len(landed) == steps:
                break
        return landed

    async def launch(self, **fields):
        await self.land(progress := await self.begin(**fields))
        return progress.mint

    async def resume(self, mint, how):
        return await self.land(await self.client.post(f"/launches/{mint}/{how}", Progress))


class Stand:
    def __init__(self, chain, keeper, app, url, stack):
        self.chain, self.keeper, self.site, self.url, self._stack = chain, keeper, app.state.site, url, stack
        self.database, self.rpc = keeper.database, keeper.rpc
        self.http, self.client = httpx.AsyncClient(base_url=url, timeout=30), Client(url)

    async def send(self, *instructions, signers=()):
        await self.keeper.sender.run(instructions, ADMIN, *signers, units=1_000_000)

    async def fund(self, to, lamports=20 * SOL):
        await self.send(transfer({"from_pubkey": ADMIN.pubkey(), "to_pubkey": to, "lamports": lamports}))

    async def user(self, key=None, lamports=20 * SOL):
        if key is None:
            await self.fund((key := Keypair()).pubkey(), lamports)
        user = User(key, await self._stack.enter_async_context(Client(self.url)))
        await sign_in(user.client, user.wallet)
        return user

    async def publish(self, *payloads, type_="trade", mint=None):
        await self.database.write(events.publish_all, type_, 0, [(mint, each) for each in payloads])

    async def approve(self, declared, name):
        """The starter's binary, under `declared`."""
        if await self.rpc.account(config_address(COMPANION.id)) is None:
            me = ADMIN.pubkey()
            terms = terms_for(declared, binary=STARTER.binary, source=b"s" * 32, builder=me, builder_bps=0)
            roles = Roles(me, FEE_PAYER.pubkey(), me)
            await self.send(
                admin.initialize(COMPANION.id, authority=me, roles=roles, agent=AGENT_KEY.pubkey()),
                admin.approve(COMPANION.id, admin=me, script=STARTER.id, terms=terms),
            )
            await self.fund(FEE_PAYER.pubkey())
        if await self.database.read(agents.get, str(STARTER.id)) is None:
            forms = (declared.agent.normal_form(), declared.rules.normal_form())
            await self.database.write(agents.add, agents.Declared(str(STARTER.id), name, *forms))


@asynccontextmanager
async def standing(
    chain, folder, *, speed=1, declared=None, name="starter", demo=False, rpc_url=None, **given
):
    """`given` holds `pinning`, fields of `Setup`, and the site's settings."""
    pinning = given.pop("pinning", None)
    parts = {
        "chain": ChainSettings(
            rpc_url=rpc_url or chain.url, rpc_ws_url=chain.ws_url, rpc_rate=0, rpc_poll_s=0.02
        ),
        "market": MarketSettings(market_feed_url=chain.feed_url, ipfs_gateways=()),
        "companions": CompanionSettings(decision_life_s=600),
        **{name: given.pop(name) for name in list(given) if name in Setup.__dataclass_fields__},
    }
    setup = Setup(folder, COMPANION.id, AGENT_KEY, FEE_PAYER, **parts)
    settings = SiteSettings(**{"port": 0, "writes_per_min": 10**6, "reads_per_min": 10**6} | given)
    built_in = Demo(Keypair(), chain.url) if demo else None
    async with AsyncExitStack() as stack:
        rpc = await stack.enter_async_context(setup.chain.connect())
        keeper = await stack.enter_async_context(
            running_keeper(setup, rpc, ScaledClock(await chain_time(rpc), speed))
        )
        app = create_app(
            keeper, settings, source="simulated" if demo else "live", demo=built_in, pinning=pinning
        )
        stand = Stand(chain, keeper, app, await stack.enter_async_context(serving(app)), stack)
        await stack.enter_async_context(stand.http)
        await stack.enter_async_context(stand.client)
        await stand.approve(declared or declarations(), name)
        if built_in:
            await stand.fund(built_in.wallet.pubkey())
        yield stand


class Kubo:
    """Answers `/api/v0/add` as Kubo's reference describes it."""

    def __init__(self):
        self.pinned, self.requests = {}, []

    async def __call__(self, scope, receive, send):
        request = Request(scope, receive)
        self.requests.append(request)
        content = (await request.body()).partition(b"\r\n\r\n")[2].rpartition(b"\r\n--")[0]
        self.pinned[cid := "Qm" + hashlib.sha256(content).hexdigest()[:44]] = content
        await JSONResponse({"Name": cid, "Hash": cid, "Size": str(len(content))})(scope, receive, send)

    def metadata(self, uri):
        return json.loads(self.pinned[uri.rpartition("/")[2]])


@pytest.fixture(scope="session")
def site_chain(pytestconfig, tmpdir_factory):
    with running(pytestconfig, tmpdir_factory.mktemp("localnet"), ["--no-market"]) as chain:
        yield chain


@pytest.fixture
async def start_stand(site_chain, tmp_path):
    async with AsyncExitStack() as stack:
        yield lambda **options: stack.enter_async_context(standing(site_chain, tmp_path, **options))


@pytest.fixture
async def stand(start_stand):
    return await start_stand()
