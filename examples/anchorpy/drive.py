"""Reads a script's state, sends `decide` and steps, with stock anchorpy and none of Tailkeeper's code.

Usage, in the environment of requirements.txt: python drive.py RPC_URL FOLDER MINT
FOLDER is the one that `launch_coin.py` filled.
"""

import asyncio
import sys
from pathlib import Path

from anchorpy import Context, Program, Provider, Wallet
from anchorpy_core.idl import Idl
from solana.rpc.async_api import AsyncClient
from solana.rpc.commitment import Confirmed
from solana.rpc.types import TxOpts
from solders.instruction import AccountMeta
from solders.keypair import Keypair
from solders.pubkey import Pubkey
from solders.system_program import ID as SYSTEM_PROGRAM
from spl.token.constants import (
    ASSOCIATED_TOKEN_PROGRAM_ID,
    TOKEN_2022_PROGRAM_ID,
    TOKEN_PROGRAM_ID,
    WRAPPED_SOL_MINT,
)
from spl.token.instructions import get_associated_token_address as ata

PUMP = Pubkey.from_string("6EF8rrecthR5Dkzon8Nwu78hRvfCKubJ14M5uBEwF6P")
PUMP_FEES = Pubkey.from_string("pfeeUxB6jkeY1Hxd7CsFCAjcbHA9rWtchMGdZ6VojVZ")
BUYBACK_RECIPIENT = slice(741, 773)  # in pump.fun's Global
STANDING = 0xA6
BURN, LARGE = 1, 2


def pda(program, *seeds):
    return Pubkey.find_program_address([bytes(seed) for seed in seeds], program)[0]


def load(path, provider):
    idl = Idl.from_json(path.read_text())
    return Program(idl, Pubkey.from_string(idl.metadata["address"]), provider)


async def show(script, coin, when):
    tail = (await script.account["ScriptState"].fetch(coin.state)).tail
    supply = (await script.provider.connection.get_token_supply(coin.mint)).value.amount
    print(f"{when}: seq {tail.seq}, option {tail.option}, standing {tail.mark == STANDING}, supply {supply}")


async def decide(script, coin, agent):
    client = script.provider.connection
    now = (await client.get_block_time((await client.get_slot()).value)).value
    tail = (await script.account["ScriptState"].fetch(coin.state)).tail
    decision = script.type["Decision"](
        option=BURN,
        size=LARGE,
        until=now + 120,
        seq=tail.seq + 1,
        confidence=9000,
        record_hash=[0] * 32,
        bill=0,
    )
    accounts = {"agent": agent.pubkey(), "mint": coin.mint, "state": coin.state}
    await script.rpc["decide"](decision, ctx=Context(accounts=accounts, signers=[agent]))


async def step(companion, coin):
    program = companion.program_id
    accounts = {
        name: getattr(coin, name) for name in ("script", "pot", "mint", "state", "pot_coin", "pot_wsol")
    }
    accounts |= {
        "sender": companion.provider.wallet.public_key,
        "config": pda(program, b"config"),
        "approval": pda(program, b"approval", coin.script),
        "companion": pda(program, b"companion", coin.mint),
        "treasury": pda(program, b"treasury"),
        "wsol_mint": WRAPPED_SOL_MINT,
        "system_program": SYSTEM_PROGRAM,
        "token_program": TOKEN_PROGRAM_ID,
        "token2022_program": TOKEN_2022_PROGRAM_ID,
        "associated_token_program": ASSOCIATED_TOKEN_PROGRAM_ID,
        "event_authority": pda(program, b"__event_authority"),
        "program": program,
    }
    trade = await curve_trade_accounts(companion.provider.connection, coin)
    await companion.rpc["step"](len(trade), ctx=Context(accounts=accounts, remaining_accounts=trade))


async def curve_trade_accounts(client, coin):
    """The 17 of a trade on pump.fun's curve. The mint is writable here, which lets the script burn."""
    settings, curve = pda(PUMP, b"global"), pda(PUMP, b"bonding-curve", coin.mint)
    buyback = Pubkey((await client.get_account_info(settings)).value.data[BUYBACK_RECIPIENT])
    fee_config, events = pda(PUMP_FEES, b"fee_config", PUMP), pda(PUMP, b"__event_authority")
    programs = [TOKEN_2022_PROGRAM_ID, TOKEN_PROGRAM_ID]
    readonly = {settings, WRAPPED_SOL_MINT, *programs, fee_config, SYSTEM_PROGRAM, events, PUMP}
    addresses = [
        *(settings, coin.mint, WRAPPED_SOL_MINT, *programs),
        *(curve, ata(curve, coin.mint, TOKEN_2022_PROGRAM_ID), ata(curve, WRAPPED_SOL_MINT)),
        *(coin.pot, coin.pot_coin, coin.pot_wsol, pda(PUMP, b"user_volume_accumulator", coin.pot)),
        *(fee_config, buyback, SYSTEM_PROGRAM, events, PUMP),
    ]
    return [AccountMeta(address, False, address not in readonly) for address in addresses]


async def main(url, folder, mint):
    payer, agent = (
        Keypair.from_json((folder / f"{key}-keypair.json").read_text()) for key in ("payer", "agent")
    )
    options = TxOpts(skip_confirmation=False, preflight_commitment=Confirmed)
    async with Provider(AsyncClient(url, Confirmed), Wallet(payer), options) as provider:
        companion, script = (load(folder / f"{name}.json", provider) for name in ("companion", "script"))
        coin = await companion.account["Companion"].fetch(pda(companion.program_id, b"companion", mint))
        await show(script, coin, "launched")
        await decide(script, coin, agent)
        await show(script, coin, "decided")
        await step(companion, coin)
        await show(script, coin, "stepped")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], Path(sys.argv[2]), Pubkey.from_string(sys.argv[3])))
