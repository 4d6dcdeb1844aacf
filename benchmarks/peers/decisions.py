"""For each coin, 16 at a time: fetches its accounts in one call, sends `decide`, and confirms. No log."""

import asyncio
import hashlib
import json
import sys
import time
from pathlib import Path

from anchorpy import Coder, Context, Idl, Program, Provider, Wallet
from solana.rpc.async_api import AsyncClient
from solana.rpc.commitment import Confirmed
from solana.rpc.types import TxOpts
from solders.keypair import Keypair
from solders.pubkey import Pubkey
from solders.sysvar import CLOCK

PUMP = Pubkey.from_string("6EF8rrecthR5Dkzon8Nwu78hRvfCKubJ14M5uBEwF6P")
task = json.load(sys.stdin)
agent, payer = map(Keypair.from_json, task["keys"])
pump = Coder(Idl.from_json(Path(__file__).with_name("pump.json").read_text()))


def load(path, provider):
    idl = Idl.from_json(Path(path).read_text())
    return Program(idl, Pubkey.from_string(idl.metadata["address"]), provider)


def addresses(companion, mint):
    seeds = [(name, companion.program_id) for name in (b"script-state", b"companion", b"pot")]
    seeds.append((b"bonding-curve", PUMP))
    return [Pubkey.find_program_address([name, bytes(mint)], program)[0] for name, program in seeds]


async def decide(companion, script, mint, at):
    found = await script.provider.connection.get_multiple_accounts([*at, CLOCK])
    state, coin, pot, curve, clock = found.value
    tail, curve = script.coder.accounts.decode(state.data).tail, pump.accounts.decode(curve.data)
    receipts = companion.coder.accounts.decode(coin.data).receipts
    facts = {"price": curve.virtual_sol / curve.virtual_tokens, "pot": pot.lamports, "actions": receipts}
    decision = script.type["Decision"](
        option=1,
        size=0,
        until=int.from_bytes(clock.data[32:40], "little") + 120,
        seq=tail.seq + 1,
        confidence=10_000,
        record_hash=list(hashlib.sha256(json.dumps(facts).encode()).digest()),
        bill=20_000,
    )
    accounts = {"agent": agent.pubkey(), "mint": mint, "state": at[0]}
    await script.rpc["decide"](decision, ctx=Context(accounts=accounts, signers=[agent]))


async def main():
    options = TxOpts(skip_confirmation=False, preflight_commitment=Confirmed)
    async with Provider(AsyncClient(task["url"], Confirmed), Wallet(payer), options) as provider:
        companion, script = (load(path, provider) for path in task["idls"])
        coins = [(mint, addresses(companion, mint)) for mint in map(Pubkey.from_string, task["mints"])]

        async def work():
            while coins:
                await decide(companion, script, *coins.pop())

        began = time.process_time()
        await asyncio.gather(*(work() for _ in range(16)))
        json.dump({"rate": len(task["mints"]) / (time.process_time() - began)}, sys.stdout)


asyncio.run(main())
