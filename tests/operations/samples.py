"""`make samples` stores what this version writes, from a run of the demo. A released sample never changes."""

import asyncio
import json
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

from tailkeeper.operations.archive import Archive
from tailkeeper.operations.folder import Folder
from tailkeeper.store import decisions, desk_reads, trades
from tailkeeper.store.database import Database
from tailkeeper_cli.demo.stage import VISITOR
from tailkeeper_sdk.client.api import Client
from tailkeeper_sdk.client.launching import KeyWallet, sign_in
from tailkeeper_sdk.keys import address
from tailkeeper_sdk.replies.coins import DeskChange
from tailkeeper_sdk.rpc import Rpc, Sender
from tailkeeper_sdk.tape import open_tape
from tests.demo.running import running_demo, tailkeeper
from tests.localnet.client import SOL, pay
from tests.wire import eventually

STORED = Path(__file__).with_name("stored")
KEY = "it seals wallets of a local chain alone"


def unpacked(sample, folder):
    with tarfile.open(sample) as packed:
        packed.extractall(folder, filter="data")
    return json.loads((folder / "facts.json").read_text())


def facts_of(connection, mint):
    """What must read the same in every later version."""
    calls = desk_reads.latest_calls(connection, mint, limit=1000).items
    return {
        "calls": [[call.id, call.launch.mint] for call in calls],
        "ledger": [
            [trade.signature, trade.lamports] for trade in trades.latest(connection, mint, limit=1000).items
        ],
        "wallet": trades.wallet(connection, mint).address,
        "last_record": decisions.latest(connection, mint).hash,
    }


async def _arm(demo, mints):
    async with Client(demo.pages) as client, Rpc.at(demo.rpc) as rpc:
        await sign_in(client, KeyWallet(VISITOR))
        for mint in mints:
            wallet = address((await demo.get(f"/tokens/{mint}/wallet"))["address"])
            await Sender(rpc).run([pay(VISITOR, wallet, SOL)], VISITOR)
            await client.change_desk(mint, DeskChange(mode="live"))


async def _run_demo(data, out):
    async def has_everything():
        await asyncio.sleep(1)
        state, logs = await demo.get("/state"), [await demo.log(mint) for mint in mints]
        return (
            state["trades_24h"] > 1
            and state["calls_24h"] > 5
            and any(each["status"] == "spent" for log in logs for each in log)
        )

    async with running_demo("--data", data, "--speed", 10, TAILKEEPER_KEYSTORE_KEY=KEY) as demo:
        mints, feed = await demo.mints(), f"ws{demo.rpc[4:]}/feed"
        await _arm(demo, mints)
        settings = {
            "TAILKEEPER_MARKET_FEED_URL": feed,
            "TAILKEEPER_MARKET_POLL_S": "2",
            "TAILKEEPER_IPFS_GATEWAYS": "",
        }
        await _ok("record", out / "tape.jsonl", "--rpc", demo.rpc, "--seconds", 10, **settings)
        await eventually(has_everything, 600)
        await demo.interrupt()
    return mints


async def _ok(*arguments, **settings):
    code, output = await tailkeeper(*arguments, **settings)
    assert code == 0, output


async def make(scratch):
    folder, out = Folder(scratch / "data"), scratch / "out"
    out.mkdir()
    mints = await _run_demo(folder.data, out)
    with Database.open(folder.database) as database, open_tape(out / "tape.jsonl") as tape:
        archive = Archive(database, folder.archive, records_a_file=4)
        for mint in mints:
            await archive.move(mint, 2**40)
            (out / f"{mint}.jsonl").write_bytes(await archive.lines(mint, 0, 10**6))
        facts = {
            "events": len(list(tape)),
            "coins": {mint: await database.read(facts_of, mint) for mint in mints},
        }
    await _ok("backup", out / "backup", "--data", folder.data, TAILKEEPER_KEYSTORE_KEY=KEY)
    (out / "facts.json").write_text(json.dumps(facts))
    STORED.mkdir(exist_ok=True)
    with tarfile.open(STORED / f"{version('tailkeeper')}.tar.xz", "w:xz") as packed:
        packed.add(
            out, ".", filter=lambda member: member.replace(uid=0, gid=0, uname="", gname="", deep=False)
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(make(Path(temporary)))
