"""Anyone can send a wallet SOL, tokens and token accounts. None of it may jam the wallet or be traded."""

import asyncio
import struct

import pytest
from solders.instruction import Instruction
from solders.keypair import Keypair
from solders.pubkey import Pubkey
from solders.system_program import create_account

from tailkeeper.trading import holdings
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM, WSOL, ata, create_ata, paying, readonly, writable
from tests.localnet.client import SOL, pay
from tests.trading.rig import behind, running


@pytest.fixture
def recounting(monkeypatch):
    monkeypatch.setattr(holdings, "RECOUNT_S", 0)
    monkeypatch.setattr(holdings, "CHECK_S", 5)


def token_call(data, *accounts):
    return Instruction(TOKEN_2022_PROGRAM, data, list(accounts))


def allocate(payer, address, space):
    terms = {"lamports": SOL // 100, "space": space, "owner": TOKEN_2022_PROGRAM}
    return create_account({"from_pubkey": payer, "to_pubkey": address, **terms})


def new_mint(maker, mint, space, extension):
    start = token_call(b"\x14\x00" + bytes(maker) + b"\x00", writable(mint))
    return [allocate(maker, mint, space), token_call(extension, writable(mint)), start]


def give_account_of_a_vanished_mint(whale, owner):
    """The mint is closed, and its address taken again by something that is no mint."""
    key, maker = Keypair(), whale.key.pubkey()
    mint = key.pubkey()
    closable = new_mint(maker, mint, 202, b"\x19\x01" + bytes(maker))
    whale.send([*closable, create_ata(maker, owner, mint, TOKEN_2022_PROGRAM)], whale.key, key)
    whale.send([token_call(b"\x09", writable(mint), writable(maker), paying(maker))], whale.key)
    whale.send([allocate(maker, mint, 100)], whale.key, key)


def give_account_that_cannot_close(whale, owner):
    """It is empty, but for the fee that was withheld from a transfer to it."""
    key, maker = Keypair(), whale.key.pubkey()
    mint = key.pubkey()
    source, target = (ata(each, mint, TOKEN_2022_PROGRAM) for each in (maker, owner))
    steps = [
        *new_mint(maker, mint, 278, b"\x1a\x00\x00\x00" + struct.pack("<HQ", 10_000, 10)),
        *(create_ata(maker, each, mint, TOKEN_2022_PROGRAM) for each in (maker, owner)),
        token_call(struct.pack("<BQ", 7, 1), writable(mint), writable(source), paying(maker)),
        token_call(
            struct.pack("<BQB", 12, 1, 0), writable(source), readonly(mint), writable(target), paying(maker)
        ),
    ]
    whale.send(steps, whale.key, key)


async def test_sol_that_is_put_into_a_positions_account_is_no_profit(rig):
    desk, mint, whale = await rig.desk(), rig.whale.coin(), rig.whale
    await rig.call(desk, mint)
    account = ata(Pubkey.from_string(desk.address), Pubkey.from_string(mint), TOKEN_2022_PROGRAM)
    whale.send([pay(whale.key, account, 5 * SOL)], whale.key)
    whale.move(mint, 0.5)
    sale, view = await rig.trade(desk, why="stop"), await rig.balanced(desk)
    assert (view.income, view.profit, view.principal) == (5 * SOL, 0, SOL + sale.result)
    assert view.limits.loss_used == -sale.result > SOL // 50


async def test_wrapped_sol_that_a_sale_unwraps_is_counted_once(whale, tmp_path, recounting, monkeypatch):
    async with running(whale, tmp_path) as rig:
        desk, mint = await rig.desk(), whale.coin()
        await rig.call(desk, mint)
        whale.give_wrapped(desk.address, SOL)
        await rig.until(desk, lambda view: [token.mint for token in view.tokens] == [str(WSOL)])
        monkeypatch.setattr(holdings, "RECOUNT_S", 600)
        whale.buy_out(mint)
        whale.migrate(mint)
        await rig.trade(desk, why="graduated")
        view = await rig.balanced(desk)
    assert (view.tokens, view.income // SOL) == ([], 1)


async def test_odd_token_accounts_hold_up_neither_the_count_nor_the_closing(whale, tmp_path, recounting):
    async with running(whale, tmp_path) as rig:
        desk, gift, other = await rig.desk(), whale.coin(), Pubkey.from_string(whale.coin())
        own = Pubkey.from_string(desk.address)
        give_account_of_a_vanished_mint(whale, own)
        for _ in range(5):
            give_account_that_cannot_close(whale, own)
        whale.give(desk.address, gift, 7)
        whale.send([create_ata(whale.key.pubkey(), own, other, TOKEN_2022_PROGRAM)], whale.key)
        await rig.trade(desk, kind="close", mint=str(other))
        assert [(token.mint, token.held) for token in (await rig.view(desk)).tokens] == [(gift, 7)]


async def test_a_stream_of_dust_does_not_keep_tokens_from_being_counted(whale, tmp_path, recounting):
    desk = None

    async def meddle(method, params, forward):
        if desk and method == "getTokenAccountsByOwner":
            whale.send([pay(whale.key, Pubkey.from_string(desk.address), 1)], whale.key)
        return {"result": []} if desk and method == "getSignaturesForAddress" else None

    async with behind(whale, tmp_path, meddle) as rig:
        desk = await rig.desk()
        whale.give(desk.address, whale.coin(), 7)
        await rig.until(desk, lambda view: view.tokens)


async def test_a_deposit_is_booked_although_the_desk_trades_during_each_search(whale, tmp_path):
    desk, searches = None, asyncio.Queue()

    async def meddle(method, params, forward):
        if desk and method == "getSignaturesForAddress" and "before" not in params[1]:
            await searches.put(going_on := asyncio.Event())
            await going_on.wait()

    async with behind(whale, tmp_path, meddle) as rig:
        desk = await rig.desk()
        whale.send([pay(desk.dev, Pubkey.from_string(desk.address), SOL)], desk.dev)
        search = await searches.get()
        await rig.call(desk, whale.coin())
        search.set()
        assert (await rig.balanced(desk)).principal == 2 * SOL
