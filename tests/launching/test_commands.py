import asyncio
import json
import sqlite3
from contextlib import closing
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from solders.keypair import Keypair
from typer.testing import CliRunner

from tailkeeper.launching.errors import NotNow, NotYours
from tailkeeper_cli.launcher import scaled
from tailkeeper_cli.main import app
from tailkeeper_sdk.bundled import COMPANION, STARTER
from tailkeeper_sdk.companion import admin
from tailkeeper_sdk.companion.addresses import coin_addresses
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.keys import address, read_keypair
from tailkeeper_sdk.localnet.genesis import ADMIN
from tailkeeper_sdk.pump import curve
from tailkeeper_sdk.rpc import Rpc
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL as SOL
from tests.api.stand import URI, WITH_AGENT, standing


async def run(*words, typed=None):
    invoke = CliRunner().invoke
    return await asyncio.to_thread(invoke, app, list(map(str, words)), input=typed, catch_exceptions=False)


def key_file(key, folder):
    (path := folder / f"{key.pubkey()}.json").write_text(key.to_json())
    return "--keypair", path


async def test_launch_takes_an_agent_by_name(stand, tmp_path):
    user = await stand.user()
    common = ("launch", "--to", stand.url, *key_file(user.key, tmp_path), "--name=Kite", "--ticker=kite")
    for options, words in (
        (["--agent=other"], "This keeper has: starter"),
        (["--pot-percent=20"], "--pot-percent needs --agent"),
        (["--agent=starter", "--pot-percent=100.01"], "--pot-percent is at most 100$"),
        (["--first-buy=2000"], "--first-buy is at most 1,000$"),
    ):
        with pytest.raises(BadInput, match=words):
            await run(*common, *options)
    options = ("--agent=starter", "--first-buy=.5", "--pot-percent=12.5%", "--payee=me", f"--uri={URI}")
    result = await run(*common, *options, "--archetype", "degen", "--json")
    coin = await stand.client.token(json.loads(result.stdout)["mint"])
    assert (coin.ticker, coin.archetype, coin.script) == ("KITE", "degen", str(STARTER.id))
    assert f"First buy 0.5 SOL; payee {user.address}" in result.stderr
    assert "12.5% of fees" in result.stderr


async def test_the_demos_wallet_launches_with_no_key_or_metadata(start_stand, monkeypatch, tmp_path):
    stand = await start_stand(demo=True)
    monkeypatch.setenv("HOME", str(tmp_path))
    assert (await run("launch", "--to", stand.url, "--list")).stdout.startswith("Agent starter")
    result = await run("launch", "--to", stand.url, "--demo-wallet", "--name", "Kite", "--ticker", "KITE")
    [coin] = (await stand.client.tokens()).items
    assert result.stdout == f"Launched {coin.mint}\n{stand.url}/coin/{coin.mint}\n"


async def test_unfinished_launches_are_listed_finished_and_closed(stand, tmp_path):
    user = await stand.user()
    common = ("launch", "--to", stand.url, *key_file(user.key, tmp_path))
    kept, dropped = await user.begin(**WITH_AGENT), await user.begin(**WITH_AGENT)
    await user.land(dropped, 1)
    assert f"{dropped.mint}: create, open to do" in (await run(*common, "--list")).stdout
    assert (await run(*common, "--finish", kept.mint, typed="n\n")).exit_code == 1
    assert (await run(*common, "--finish", kept.mint, typed="y\n")).exit_code == 0
    assert (await run(*common, "--close", dropped.mint)).stdout == f"Closed {dropped.mint}\n"
    assert json.loads((await run(*common, "--list", "--json")).stdout)["unfinished"] == []
    assert [coin.mint for coin in (await stand.client.tokens()).items] == [kept.mint]


async def test_adopt(stand, tmp_path):
    creator, mint = Keypair(), Keypair()
    await stand.send(
        curve.create(mint.pubkey(), ADMIN.pubkey(), creator.pubkey(), "Old", "OLD", ""), signers=[mint]
    )
    await run("adopt", mint.pubkey(), "--to", stand.url, *key_file(creator, tmp_path), "--directive", "Wait.")
    assert (await stand.client.token(str(mint.pubkey()))).directive == "Wait."


def skip_ahead(chain_data, seconds):
    """A stopped chain carries on from its last block's time."""

    with closing(sqlite3.connect(chain_data / "chain.sqlite")) as store, store:
        store.execute(
            "UPDATE blocks SET time = time + ? WHERE slot = (SELECT max(slot) FROM blocks)", [seconds]
        )


async def test_retire_needs_no_keeper(start_localnet, tmp_path):
    chain, payee = start_localnet("--no-market"), Keypair().pubkey()
    async with standing(chain, tmp_path) as stand:
        user, stranger = await stand.user(), await stand.user()
        mint = await user.launch(**WITH_AGENT, payee=str(payee))
        await user.land(half := await user.begin(**WITH_AGENT), 1)
        await stand.send(
            admin.set_revoked(COMPANION.id, admin=ADMIN.pubkey(), script=STARTER.id, revoked=True)
        )

    async def retire(mint, who=user):
        words = ("retire", mint, "--rpc", chain.url, "--program", COMPANION.id, *key_file(who.key, tmp_path))
        return json.loads((await run(*words, "--json")).stdout)

    assert (await retire(half.mint))["result"] == "closed"
    with pytest.raises(NotYours):
        await retire(mint, stranger)
    with pytest.raises(NotNow, match="can be retired from"):
        await retire(mint)

    chain.stop()
    skip_ahead(chain.data, 8 * 86_400)
    chain = start_localnet("--no-market", data=chain.data)
    async with Rpc.at(chain.url) as rpc:
        before = await rpc.balance(payee)
        ended = await retire(mint)
        assert (ended["result"], ended["paid"]) == ("retired", str(payee))
        assert await rpc.balance(payee) - before == ended["lamports"] > 4 * SOL
        assert await rpc.balance(coin_addresses(COMPANION.id, address(mint)).pot) == 0


@given(st.integers(0, 10**15 - 1))
def test_an_amount_is_read_exactly(lamports):
    assert scaled(f" {Decimal(lamports).scaleb(-9):f} ", 9, "--x", 10**15) == lamports


@pytest.mark.parametrize("typed", ["", ".", "1,000", "-1", "1e3", "nan", "0.0000000001", "1 SOL"])
def test_an_unclear_amount_is_refused(typed):
    with pytest.raises(BadInput, match="--x must be a number"):
        scaled(typed, 9, "--x", 10**15)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_key_file_is_read_as_editors_save_it(tmp_path, encoding):
    key, path = Keypair(), tmp_path / "id.json"
    path.write_bytes((key.to_json().replace(",", ",\r\n ") + "\r\n").encode(encoding))
    assert read_keypair(path) == key


@pytest.mark.parametrize(
    "text", ["", "64", "[1, 2]", '"SECRET"', "SECRET", "[" * 4000, str([300] * 64), str([1] * 64)]
)
def test_a_bad_key_file_is_refused_and_not_repeated(tmp_path, text):
    (path := tmp_path / "id.json").write_text(text)
    with pytest.raises(BadInput, match="is not a key file") as refusal:
        read_keypair(path)
    assert "SECRET" not in str(refusal.value)
