"""The local chain as a process: its start, its share of a core, and how quickly it answers."""

import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import httpx
import psutil  # type: ignore[import-untyped]

from benchmarks.rows import Figure, Row, percentile

_WARM_UP_S, _MEASURED_S = 10, 20
_REQUEST = {"jsonrpc": "2.0", "id": 1, "method": "getSlot"}


def _transactions(folder: str) -> int:
    with closing(sqlite3.connect(Path(folder, "chain.sqlite"))) as db:
        return int(db.execute("SELECT count(*) FROM transactions").fetchone()[0])


def rows(quick: bool) -> list[Row | Figure]:
    with tempfile.TemporaryDirectory() as folder, httpx.Client(trust_env=False) as client:
        tailkeeper = Path(sys.executable).with_name("tailkeeper")
        command = [str(tailkeeper), "localnet", "--port", "0", "--data", folder, "--exit-with-stdin"]
        began = time.monotonic()
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as chain:
            assert chain.stdout
            url = chain.stdout.readline().split()[1].decode()
            client.post(url, json=_REQUEST).raise_for_status()
            start_s = time.monotonic() - began
            time.sleep(_WARM_UP_S)

            process, waits = psutil.Process(chain.pid), []
            cpu, count, began = sum(process.cpu_times()[:2]), _transactions(folder), time.monotonic()
            while time.monotonic() - began < _MEASURED_S:
                waits.append(client.post(url, json=_REQUEST).elapsed.total_seconds() * 1000)
                time.sleep(0.05)
            cpu, count = sum(process.cpu_times()[:2]) - cpu, _transactions(folder) - count
            megabytes = process.memory_info().rss / 1e6
        size = sum(file.stat().st_size for file in Path(folder).iterdir())
        return [
            Figure("local chain: first answer", start_s, "s"),
            Figure("local chain: its simulated market", count / _MEASURED_S, "transactions a second"),
            Figure("local chain: load", cpu / _MEASURED_S * 100, "% of a core"),
            Figure("local chain: an RPC call, p50", percentile(waits, 50), "ms"),
            Figure("local chain: memory", megabytes, "MB"),
            Figure("local chain: disk", size / _transactions(folder) / 1_000, "kB a transaction"),
        ]
