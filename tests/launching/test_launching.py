import time

import pytest
from msgspec.structs import replace
from solders.compute_budget import set_compute_unit_limit, set_compute_unit_price
from solders.keypair import Keypair
from solders.message import Message
from solders.pubkey import Pubkey
from solders.system_program import transfer
from solders.transaction import Transaction

from tailkeeper import prices
from tailkeeper.launching import planning, service
from tailkeeper.launching.existing import names, read_existing
from tailkeeper.launching.pinning import PinningSettings
from tailkeeper.store import launches
from tailkeeper.store.prices import history
from tailkeeper_sdk.bundled import COMPANION, STARTER
from tailkeeper_sdk.client.api import Refused
from tailkeeper_sdk.client.steps import instructions_of, is_as_planned
from tailkeeper_sdk.companion import admin
from tailkeeper_sdk.companion.accounts import Companion
from tailkeeper_sdk.companion.addresses import coin_addresses
from tailkeeper_sdk.errors import BadData
from tailkeeper_sdk.keys import address
from tailkeeper_sdk.localnet.genesis import ADMIN, CURVE_SETTINGS
from tailkeeper_sdk.pump import curve
from tailkeeper_sdk.pump.maths import INITIAL_REAL_TOKENS
from tailkeeper_sdk.replies.launches import ExistingCoin, Progress, SignedStep
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL as SOL
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM, TokenAccount, ata, create_ata
from tests.api.stand import PNG, WITH_AGENT, Kubo, standing
from tests.wire import eventually, serving


def signed(progress, key):
    transaction = Transaction.from_bytes(progress.sign.transaction)
    transaction.partial_sign([key], transaction.message.recent_blockhash)
    return bytes(transaction)


async def send_elsewhere(stand, raw):
    """As a wallet does that sends by itself."""
    signature = await stand.rpc.send(raw)
    await eventually(lambda: stand.rpc.transaction(signature))


async def refused(work, status, words):
    with pytest.raises(Refused, match=words) as refusal:
        await work
    assert refusal.value.status == status


async def test_a_launch_with_an_agent_puts_on_chain_what_was_asked(stand):
    user, payee = await stand.user(), Pubkey.new_unique()
    fields = {"pot_bps": 7525, "payee": str(payee), "archetype": "analyst", "directive": " Wait. "}
    progress = await user.begin(**WITH_AGENT, **fields, name="  Café   Kite ", ticker="$kite")
    assert await user.land(progress) == ["launch", "create", "open"]

    mint = address(progress.mint)
    at = coin_addresses(COMPANION.id, mint)
    companion = Companion.from_bytes((await stand.rpc.account(at.companion)).data)
    assert (companion.launcher, companion.payee, companion.pot_bps) == (user.key.pubkey(), payee, 7525)
    assert await read_existing(stand.rpc, mint) == (at.creator, "Café Kite", "KITE")
    bought = await stand.rpc.account(ata(user.key.pubkey(), mint, TOKEN_2022_PROGRAM))
    assert TokenAccount.from_bytes(bought.data).amount > 0
    assert 0 < 14 * SOL - await stand.rpc.balance(user.address) < planning.COIN_COST + planning.COMPANION_COST
    coin = await stand.client.token(progress.mint)
    assert (coin.dev, coin.archetype, coin.directive, coin.script) == (
        user.address,
        "analyst",
        "Wait.",
        str(STARTER.id),
    )
    assert await stand.database.read(launches.find) == []


async def test_a_coin_with_a_desk_only_pays_its_agent_wallet(stand):
    user = await stand.user()
    progress = await user.begin(first_buy=SOL)
    assert await user.land(progress) == ["create"]
    creator = (await read_existing(stand.rpc, address(progress.mint))).creator
    assert creator == stand.keeper.keystore.keypair(progress.mint).pubkey()
    assert 0 < 19 * SOL - await stand.rpc.balance(user.address) < planning.COIN_COST


@pytest.mark.parametrize(("landed", "left"), [(1, ["create", "open"]), (2, ["open"])])
async def test_a_half_landed_launch_is_finished_after_a_restart(site_chain, tmp_path, landed, left):
    async with standing(site_chain, tmp_path) as stand:
        user = await stand.user()
        await user.land(progress := await user.begin(**WITH_AGENT), landed)
    async with standing(site_chain, tmp_path) as stand:
        user = await stand.user(user.key)
        [unfinished] = (await user.client.launches()).items
        assert (unfinished.left, unfinished.closable) == (left, "create" in left)
        if not unfinished.closable:
            await refused(user.resume(progress.mint, "close"), 409, "can only be finished")
        await refused((await stand.user()).resume(progress.mint, "finish"), 403, "another wallet's")
        assert await user.resume(progress.mint, "finish") == left
        assert (await stand.client.token(progress.mint)).ticker == "KITE"


async def test_closing_returns_all_but_the_fees(stand):
    user = await stand.user()
    await user.land(progress := await user.begin(**WITH_AGENT), 1)
    assert 20 * SOL - await stand.rpc.balance(user.address) > 5_000_000
    assert await user.resume(progress.mint, "close") == ["close"]
    assert 20 * SOL - await stand.rpc.balance(user.address) < 200_000
    assert (await user.client.launches()).items == []


async def test_a_coin_that_lands_after_its_launch_was_closed_is_not_stranded(stand):
    user = await stand.user()
    await user.land(progress := await user.begin(**WITH_AGENT), 1)
    late = signed(await user.client.post(f"/launches/{progress.mint}/finish", Progress), user.key)
    await user.resume(progress.mint, "close")
    await stand.site.launching.tidy()
    await send_elsewhere(stand, late)
    assert [each.left for each in (await user.client.launches()).items] == [["launch", "open"]]
    assert await user.resume(progress.mint, "finish") == ["launch", "open"]


async def test_tidying_adopts_what_landed_and_forgets_only_what_never_did(stand):
    user = await stand.user()
    unseen, untouched, half = await user.begin(), await user.begin(), await user.begin(**WITH_AGENT)
    await send_elsewhere(stand, signed(unseen, user.key))
    await user.land(half, 1)
    for each in (untouched, half):
        await stand.database.write(
            launches.touch, each.mint, time.time() - service.ABANDONED_S - 1, closed=False
        )
    await stand.site.launching.tidy()
    assert [coin.mint for coin in (await stand.client.tokens()).items] == [unseen.mint]
    assert [each.plan.mint for each in (await user.client.launches()).items] == [half.mint]


async def test_only_the_launchs_own_next_transaction_is_relayed(stand):
    user = await stand.user()
    progress, other = await user.begin(**WITH_AGENT), await user.begin(**WITH_AGENT)
    for raw in (b"", b"junk" * 30, progress.sign.transaction, signed(other, user.key)):
        sending = user.client.post(f"/launches/{progress.mint}/send", Progress, SignedStep(raw))
        await refused(sending, 400, "not this launch's next transaction")
    assert await stand.rpc.balance(user.address) == 20 * SOL


async def test_a_launcher_signs_nothing_but_the_plan(stand):
    user = await stand.user()
    progress = await user.begin(first_buy=SOL)
    offered, me = progress.sign, user.key.pubkey()
    planned = instructions_of(offered.plan, "create", offered.buyback_recipient)
    payment = transfer({"from_pubkey": me, "to_pubkey": ADMIN.pubkey(), "lamports": 1})

    def made_of(price, *instructions):
        budget = [set_compute_unit_limit(400_000), set_compute_unit_price(price)]
        return replace(
            offered, transaction=bytes(Transaction.new_unsigned(Message([*budget, *instructions], me)))
        )

    assert is_as_planned(made_of(1000, *planned))
    smaller_buy = replace(offered, plan=replace(offered.plan, first_buy=SOL // 2))
    for wrong in (made_of(1000, *planned, payment), made_of(10**9, *planned), smaller_buy):
        with pytest.raises(BadData, match="not signed"):
            await user.land(replace(progress, sign=wrong))


async def test_a_request_that_cannot_work_is_refused_before_anything_is_paid(stand):
    user = await stand.user()
    for fields, status, words in (
        ({"name": " "}, 400, "1 to 32 bytes"),
        ({"name": "é" * 17}, 400, "has 34"),
        ({"name": "Kite\u202e"}, 400, "invisible"),
        ({"ticker": "KI TE"}, 400, "ticker"),
        ({"ticker": "PORN"}, 400, "does not show"),
        ({"uri": "javascript:alert(1)"}, 400, "starts with https"),
        ({"uri": ""}, 400, "no IPFS service"),
        ({"image": PNG}, 400, "not both"),
        ({"uri": "https://" + "x" * 120, "first_buy": SOL}, 400, "23 bytes shorter"),
        ({"first_buy": 1}, 400, "first buy is between"),
        ({"pot_seed": SOL}, 400, "pot to seed"),
        ({"script": str(COMPANION.id)}, 400, "not an agent"),
        ({"payee": str(TOKEN_2022_PROGRAM)}, 400, "must be a wallet"),
        ({"payee": "z" * 44}, 400, "not a Solana address"),
        ({"first_buy": 30 * SOL}, 409, "needs about 30 SOL, and the wallet holds 20 SOL"),
    ):
        await refused(user.begin(**fields), status, words)
    assert await stand.database.read(launches.find) == []
    for _ in range(service.MAX_UNFINISHED):
        await user.begin()
    await refused(user.begin(), 409, "finish or close one")


async def test_launches_that_were_given_up_count_for_a_while(stand):
    user = await stand.user()
    for _ in range(service.MAX_KEPT):
        assert await user.resume((await user.begin(payee=user.address)).mint, "close") == []
    await refused(user.begin(), 409, "in an hour")


async def test_the_longest_texts_fit(stand):
    user, longest = await stand.user(), {"name": "n" * 32, "ticker": "T" * 10}
    await user.launch(**longest, uri="https://" + "x" * 69, first_buy=SOL)
    await user.launch(**longest, uri="https://" + "x" * 192)
    assert (await stand.client.state()).coins == 2


async def test_an_agent_revoked_midway_says_why_and_leaves_the_list(stand):
    user = await stand.user()
    progress = await user.begin(**WITH_AGENT)

    def revoking(revoked):
        return stand.send(
            admin.set_revoked(COMPANION.id, admin=ADMIN.pubkey(), script=STARTER.id, revoked=revoked)
        )

    await revoking(True)
    try:
        await refused(user.land(progress), 409, "Revoked.*is kept")
        assert await stand.site.launching.catalog.offers(fresh=True) == []
    finally:
        await revoking(False)


async def test_an_image_and_its_metadata_are_pinned(start_stand):
    async with serving(kubo := Kubo()) as url:
        stand = await start_stand(pinning=PinningSettings(ipfs_api_url=url, ipfs_api_token="SECRET"))
        user = await stand.user()
        await refused(user.begin(uri="", image=b"<svg onload=alert(1)>"), 400, "PNG, JPEG")
        await refused(user.begin(uri="", image=PNG.ljust(2**20 + 1)), 400, "at most 1,048,576")
        await refused(user.begin(uri="", description="No image"), 400, "give an image")
        progress = await user.begin(uri="", image=PNG.ljust(2**20), description='Up "there"', first_buy=SOL)
    metadata = kubo.metadata(progress.sign.plan.uri)
    assert kubo.pinned[metadata.pop("image").removeprefix("https://ipfs.io/ipfs/")] == PNG.ljust(2**20)
    assert metadata == {"name": "Paper Kite", "symbol": "KITE", "description": 'Up "there"'}
    request = kubo.requests[0]
    assert (request.method, request.url.path, request.headers["authorization"]) == (
        "POST",
        "/api/v0/add",
        "Bearer SECRET",
    )
    await refused(
        user.begin(uri="", image=PNG), 503, r"^the IPFS service gave no usable answer \(ConnectError\)$"
    )


async def create_elsewhere(stand, creator, name="Old \u202eCoin", symbol="old!"):
    key = Keypair()
    await stand.send(curve.create(key.pubkey(), ADMIN.pubkey(), creator, name, symbol, ""), signers=[key])
    return key.pubkey()


def adopting(user, mint):
    return user.client.post("/tokens", Progress, ExistingCoin(mint=str(mint), archetype="degen"))


async def test_only_its_creator_has_a_coin_adopted(stand):
    creator, stranger = await stand.user(), await stand.user()
    mint = await create_elsewhere(stand, creator.key.pubkey())
    await refused(adopting(stranger, mint), 403, creator.address)
    await refused(adopting(creator, Pubkey.new_unique()), 404, r"not a pump\.fun coin")
    await refused(
        adopting(creator, await create_elsewhere(stand, creator.key.pubkey(), "PORN")), 400, "does not show"
    )
    await adopting(creator, mint)
    coin = await stand.client.token(str(mint))
    assert (coin.name, coin.ticker, coin.dev, coin.archetype, coin.script) == (
        "Old Coin",
        "OLD",
        creator.address,
        "degen",
        None,
    )
    await refused(adopting(creator, mint), 409, "already adopted")
    await refused(adopting(creator, f"{mint}\n"), 400, "not valid")


async def test_an_adopted_coin_is_charted_on_its_curve_and_in_its_pool(stand):
    creator, me = await stand.user(), ADMIN.pubkey()
    await adopting(creator, mint := await create_elsewhere(stand, creator.key.pubkey()))
    for now in (1, 2):
        await prices.sample(stand.database, stand.rpc, now)
    buy = curve.buy(
        CURVE_SETTINGS, mint, me, TOKEN_2022_PROGRAM, tokens=INITIAL_REAL_TOKENS, max_lamports=100 * SOL
    )
    await stand.send(create_ata(me, me, mint, TOKEN_2022_PROGRAM), buy)
    await prices.sample(stand.database, stand.rpc, 3)
    await stand.send(curve.migrate(CURVE_SETTINGS, mint, me, TOKEN_2022_PROGRAM))
    await prices.sample(stand.database, stand.rpc, 4)
    caps = [(at, round(price * 1000 / SOL)) for at, price in await stand.database.read(history, str(mint))]
    assert caps == [(1, 28), (4, 411)]
    assert "Market cap, from 28 SOL to 411 SOL" in (await stand.http.get(f"/coin/{mint}")).text
    assert (await read_existing(stand.rpc, mint)).creator == creator.key.pubkey()


def test_an_older_coins_name_is_read_from_its_metaplex_account():
    def padded(text, size):
        return size.to_bytes(4, "little") + text.ljust(size, b"\0")

    assert names(bytes(82), b"\x04" + bytes(64) + padded(b"Old", 32) + padded(b"OLD", 10)) == ("Old", "OLD")
    assert names(bytes(82), b"") == ("", "")
