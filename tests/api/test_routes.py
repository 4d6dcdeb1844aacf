import asyncio
import json

import httpx
import pytest
from solders.pubkey import Pubkey

from tailkeeper.launching.pinning import PinningSettings
from tailkeeper.store import coins, decisions
from tailkeeper_sdk.bundled import STARTER
from tailkeeper_sdk.client.api import Refused, every
from tailkeeper_sdk.decisions.record import Rest, Sleep, seal
from tailkeeper_sdk.replies.coins import Coin
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL as SOL
from tailkeeper_sdk.verify import verify
from tests.api.stand import AGENT_KEY, FEE_PAYER, PNG, WITH_AGENT
from tests.wire import eventually, node


async def add_coin(stand):
    mint = str(Pubkey.new_unique())
    await stand.database.write(coins.add, Coin(mint, "A coin", "COIN", mint, 0))
    return mint


async def test_the_typed_client_reads_a_coin_that_has_acted(stand):
    client, mint = stand.client, await (await stand.user()).launch(**WITH_AGENT)

    async def acted():
        view = await client.agent(mint)
        return view.journal and view.status and view.status.steps and view

    agent = await eventually(acted, 60)
    assert (agent.name, agent.status.model, agent.status.pot_share_bps) == ("starter", "rules.json", 5000)
    assert 0 < agent.status.sol.spent_today <= 5 * SOL * agent.status.step_bps // 10_000
    assert (await client.decisions(mint, "spent")).items[-1] == agent.journal[-1]
    state = await client.state()
    assert (state.coins, state.desks, state.calls_24h, state.trades_24h) == (1, 1, 0, 0)
    assert state.trading == "calls"
    assert (await client.desk(mint)).log[-1].text == "Hunting…"
    assert [desk.mint for desk in (await client.desks()).items] == [mint]
    assert (await client.pad(mint)).startswith("# The desk of $KITE")
    assert (await client.record()).lines[0].startswith("What the pad's record says")
    assert [(await each()).items for each in (client.market, client.calls, client.digests)] == [[], [], []]
    [offer] = await stand.site.launching.catalog.offers(fresh=True)
    assert (offer.script, offer.track_record.coins) == (str(STARTER.id), 1)
    assert 1 <= offer.track_record.actions < offer.track_record.records
    assert (await client.agents()).items == [offer]
    assert "tailkeeper_coins 1.0" in (await stand.http.get("/metrics")).text
    assert (await verify(stand.rpc, Pubkey.from_string(mint), stand.url)).result == "ok"


async def test_a_list_is_paged_with_no_gap_while_it_grows(stand):
    mints = [await add_coin(stand) for _ in range(12)]
    seen = []
    async for coin in every(stand.client.tokens, limit=5):
        seen.append(coin.mint)
        await add_coin(stand)
    assert seen == mints[::-1]


async def test_a_coin_is_found_by_its_mint_dev_ticker_or_name(stand):
    await add_coin(stand)
    coin = Coin(str(Pubkey.new_unique()), "Paper 100%", "KITE", str(Pubkey.new_unique()), 0)
    await stand.database.write(coins.add, coin)
    for find in (coin.mint, f" {coin.dev} ", "$kite", "paper", "%"):
        assert (await stand.client.tokens(find=find)).items == [coin]
    assert (await stand.client.tokens(find="KIT")).items == []
    page = await stand.http.get("/coins", params={"find": "kite"})
    assert (page.text.count('href="/coin/'), page.headers["content-encoding"]) == (1, "gzip")


@pytest.mark.parametrize("length", [0, 500, 1001])
async def test_the_whole_log_is_downloaded_in_order(stand, length):
    mint = await add_coin(stand)

    def fill(connection):
        for index in range(length):
            record = Sleep(1, "cluster", "program", mint, index, None, "key", 0, 0, Rest.NO_TRADES)
            decisions.append(connection, seal(record, AGENT_KEY))

    await stand.database.write(fill)
    lines = (await stand.http.get(f"/tokens/{mint}/decisions.jsonl")).text.splitlines()
    assert [json.loads(line)["record"]["index"] for line in lines] == list(range(length))


async def test_every_error_has_one_shape(stand):
    desk_only = await add_coin(stand)
    for method, path, status in (
        ("GET", "/nowhere", 404),
        ("GET", "/static/nothing.js", 404),
        ("GET", "/tokens/nothing", 404),
        ("GET", f"/tokens/{desk_only}/agent", 404),
        ("GET", "/tokens?limit=0", 400),
        ("GET", "/calls?cursor=" + "9" * 30, 400),
        ("GET", "/launches", 401),
        ("DELETE", "/tokens", 405),
    ):
        reply = await stand.http.request(method, path)
        assert reply.headers["content-type"] == "application/problem+json"
        assert reply.json().keys() == {"type", "title", "status", "detail"}
        assert reply.status_code == reply.json()["status"] == status
    assert set(reply.headers["allow"].split(", ")) == {"GET", "HEAD", "POST"}


async def test_health_names_a_loop_that_makes_no_progress(stand):
    assert all(loop.ok for loop in (await stand.client.health()).loops)
    stand.keeper.loops.forever("stuck", asyncio.Event().wait, patience_s=0)
    with pytest.raises(Refused, match="stuck") as refusal:
        await stand.client.health()
    assert refusal.value.status == 503


async def test_no_reply_shows_a_key_or_a_providers_address(start_stand, site_chain):
    broken = False

    async def provider(method, params):
        if broken:
            return {"error": {"code": -32000, "message": f"{url}/?api-key=SECRET is over its quota"}}
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return (await http.post(site_chain.url, json=request)).json()

    async with httpx.AsyncClient() as http, node(provider) as url:
        pinning = PinningSettings(ipfs_api_url=url.replace("//", "//me:SECRET@"))
        stand = await start_stand(rpc_url=f"{url}/?api-key=SECRET", pinning=pinning)
        user = await stand.user()
        mint = await user.launch(**WITH_AGENT)
        await eventually(lambda: stand.database.read(decisions.latest, mint, "spent"), 60)
        broken = True
        with pytest.raises(Refused, match=r"^the chain cannot be reached just now$"):
            await user.begin(uri="", image=PNG)
        listed = (await stand.http.get("/openapi.json")).json()["paths"]
        paths = [
            path.format(mint=mint)
            for path in listed
            if "get" in listed[path] and path.count("{") == path.count("{mint}")
        ]
        paths = {*paths, "/", "/coins", "/launch", "/workshop", "/insights", f"/coin/{mint}"} - {"/events"}
        replies = [await stand.http.get(path) for path in paths]
    assert 500 not in {reply.status_code for reply in replies}
    text = "".join(reply.text for reply in replies)
    assert "--rpc YOUR_RPC_URL" in text
    keys = (AGENT_KEY, FEE_PAYER, stand.keeper.keystore.keypair(mint))
    for secret in ("SECRET", url.removeprefix("http://"), site_chain.address, *map(str, keys)):
        assert secret not in text
