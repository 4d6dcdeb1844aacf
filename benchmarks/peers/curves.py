"""Fetches curves with anchorpy's `fetch_multiple`, and prices them."""

import asyncio
import json
import sys
import time
from pathlib import Path

from anchorpy import Idl, Program, Provider, Wallet
from solana.rpc.async_api import AsyncClient
from solana.rpc.commitment import Confirmed
from solders.pubkey import Pubkey

task = json.load(sys.stdin)
pump = Pubkey.from_string(task["program"])
mints = map(Pubkey.from_string, task["mints"])
addresses = [Pubkey.find_program_address([b"bonding-curve", bytes(mint)], pump)[0] for mint in mints]


async def main():
    async with Provider(AsyncClient(task["url"], Confirmed), Wallet.dummy()) as provider:
        idl = Idl.from_json(Path(__file__).with_name("pump.json").read_text())
        curves = Program(idl, pump, provider).account["BondingCurve"]

        async def caps():
            found = await curves.fetch_multiple(addresses, commitment=Confirmed)
            return [curve.virtual_sol * curve.supply // curve.virtual_tokens for curve in found]

        first, began = await caps(), time.process_time()
        for _ in range(task["reads"]):
            await caps()
        json.dump({"rate": task["reads"] / (time.process_time() - began), "caps": first}, sys.stdout)


asyncio.run(main())
