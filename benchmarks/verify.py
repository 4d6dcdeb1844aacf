"""`verify` on a log in which one record in ten is an action, which is a `decide` and a step on chain.

The local chain serves slower than either client reads, so the two are compared by their own CPU time. The
peer checks less: each record's hash, link and signature, and that each `decide` and receipt has its record.
It works out no answer or outcome again, and replays no caps.
"""

import hashlib
import json
import subprocess
import sys
import time
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import rfc8785
import uvloop
from based58 import b58decode
from solana.rpc.async_api import AsyncClient
from solana.rpc.commitment import Confirmed
from solders.pubkey import Pubkey
from solders.signature import Signature

from benchmarks.rows import Figure, Row
from benchmarks.verify_history import MINT, RECORDS_PER_ACTION, history
from tailkeeper_sdk.bundled import COMPANION, STARTER
from tailkeeper_sdk.companion.receipts import Receipt
from tailkeeper_sdk.decisions.record import SIGNING_PREFIX
from tailkeeper_sdk.rpc import Rpc
from tailkeeper_sdk.tail import Decide, state_address
from tailkeeper_sdk.verify import verify


async def ours(url: str, log: Path) -> int:
    """Returns how many actions were found spent, as the peer does."""
    async with Rpc.at(url) as rpc:
        report = await verify(rpc, MINT, str(log))
    assert report.result == "ok", report
    return report.spent


def _peers_actions(log: Path) -> set[bytes]:
    actions, previous = set(), None
    with log.open("rb") as lines:
        for entry in map(json.loads, lines):
            record = entry["record"]
            hashed, key = hashlib.sha256(rfc8785.dumps(record)).digest(), Pubkey.from_string(record["key"])
            assert (entry["hash"], record["previous"]) == (hashed.hex(), previous)
            assert Signature.from_string(entry["signature"]).verify(key, SIGNING_PREFIX + hashed)
            previous = entry["hash"]
            if record.get("action"):
                actions.add(hashed)
    return actions


async def peer(url: str, log: Path) -> int:
    actions, decided, spent = _peers_actions(log), set(), set()
    state, before = state_address(COMPANION.id, MINT), None
    async with AsyncClient(url, Confirmed) as client:
        while page := (await client.get_signatures_for_address(state, before=before)).value:
            before = page[-1].signature
            for row in page:
                reply = await client.get_transaction(row.signature, max_supported_transaction_version=0)
                found: Any = reply.value
                message, meta = found.transaction.transaction.message, found.transaction.meta
                keys = message.account_keys
                inner = [call for group in meta.inner_instructions for call in group.instructions]
                for call in (*message.instructions, *inner):
                    program = keys[call.program_id_index]
                    if program == STARTER.id and (decide := Decide.decode(b58decode(call.data.encode()))):
                        decided.add(decide.record_hash)
                    elif program == COMPANION.id and (paid := Receipt.decode(b58decode(call.data.encode()))):
                        spent.add(paid.record_hash)
    assert spent <= decided <= actions
    return len(spent)


@contextmanager
def served(chain: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "tailkeeper_cli", "localnet", "--port=0", "--no-market"]
    with subprocess.Popen(
        [*command, f"--data={chain}", "--exit-with-stdin"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        assert process.stdout
        yield process.stdout.readline().split()[1].decode()


def _timed(check: Coroutine[None, None, int], actions: int) -> tuple[float, float]:
    """CPU and wall seconds."""
    cpu, wall = time.process_time(), time.monotonic()
    assert uvloop.run(check) == actions
    return time.process_time() - cpu, time.monotonic() - wall


def rows(quick: bool) -> list[Row | Figure]:
    length = 5_000 if quick else 100_000
    made, actions = history(length), length // RECORDS_PER_ACTION
    with served(made.chain) as url:
        cpu, wall = _timed(ours(url, made.log), actions)
        peers_cpu, peers_wall = _timed(peer(url, made.log), actions)
    return [
        Row("verify", length / cpu, length / peers_cpu, 5, "records a CPU second"),
        Figure(f"verify, {length:,} records", wall, "s", 60),
        Figure(f"verify, {length:,} records, by the peer", peers_wall, "s"),
    ]
