"""Launches a coin with the starter on a new `tailkeeper localnet`, for `drive.py` to drive.

Usage, in Tailkeeper's environment: python launch_coin.py RPC_URL FOLDER
It leaves the two IDLs and two keys in FOLDER, and prints the mint.
"""

import asyncio
import shutil
import sys
from pathlib import Path

from solders.keypair import Keypair
from solders.system_program import transfer

from tailkeeper_sdk.approval import terms_for
from tailkeeper_sdk.bundled import COMPANION, STARTER
from tailkeeper_sdk.companion import admin
from tailkeeper_sdk.companion.accounts import Roles
from tailkeeper_sdk.companion.addresses import coin_addresses
from tailkeeper_sdk.companion.launch import LAUNCH_COMPUTE_UNITS, plan_launch
from tailkeeper_sdk.localnet.genesis import ADMIN
from tailkeeper_sdk.rpc import Rpc, Sender
from tailkeeper_sdk.source import Source
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL


async def main(url: str, folder: Path) -> None:
    program, me, agent, mint = COMPANION.id, ADMIN.pubkey(), Keypair(), Keypair()
    source = Source.bundled(STARTER)
    terms = terms_for(
        source.declarations, binary=STARTER.binary, source=source.digest(), builder=me, builder_bps=0
    )
    initialize = admin.initialize(program, authority=me, roles=Roles(me, me, me), agent=agent.pubkey())
    approve = admin.approve(program, admin=me, script=STARTER.id, terms=terms)
    plan = plan_launch(
        program, launcher=me, mint=mint.pubkey(), script=STARTER.id, payee=me, pot_bps=10_000,
        name="Example", symbol="EXAMPLE", uri="",
    )  # fmt: skip
    pot = coin_addresses(program, mint.pubkey()).pot
    seed = transfer({"from_pubkey": me, "to_pubkey": pot, "lamports": LAMPORTS_PER_SOL})
    async with Rpc.at(url) as rpc:
        sender = Sender(rpc, poll_s=0.05)
        await sender.run([initialize, approve], ADMIN, units=admin.APPROVE_COMPUTE_UNITS)
        await sender.run(plan.launch, ADMIN, mint, units=LAUNCH_COMPUTE_UNITS)
        await sender.run(plan.create, ADMIN, mint, units=LAUNCH_COMPUTE_UNITS)
        await sender.run([*plan.open, seed], ADMIN, units=LAUNCH_COMPUTE_UNITS)
    hand_over(folder, agent)
    print(mint.pubkey())


def hand_over(folder: Path, agent: Keypair) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(COMPANION.legacy_idl_path, folder / "companion.json")
    shutil.copy(STARTER.legacy_idl_path, folder / "script.json")
    (folder / "agent-keypair.json").write_text(agent.to_json())
    (folder / "payer-keypair.json").write_text(ADMIN.to_json())


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], Path(sys.argv[2])))
