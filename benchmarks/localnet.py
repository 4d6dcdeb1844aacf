"""The local chain as a process: its start and stop, its share of a core, and how quickly it answers.

Arguments are passed on to `tailkeeper localnet`, such as `--tape PATH --speed 20`.
"""

import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import httpx
import psutil  # type: ignore[import-untyped]

_WARM_UP_S, _MEASURED_S = 10, 20
_REQUEST = {"jsonrpc": "2.0", "id": 1, "method": "getSlot"}


def _transactions(folder: str) -> int:
    with closing(sqlite3.connect(Path(folder, "chain.sqlite"))) as db:
        return int(db.execute("SELECT count(*) FROM transactions").fetchone()[0])


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, httpx.Client(trust_env=False) as client:
        tailkeeper = Path(sys.executable).with_name("tailkeeper")
        command = [str(tailkeeper), "localnet", "--port", "0", "--data", folder, "--exit-with-stdin"]
        began = time.monotonic()
        with subprocess.Popen(
            [*command, *sys.argv[1:]], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as chain:
            assert chain.stdout
            url = chain.stdout.readline().split()[1].decode()
            client.post(url, json=_REQUEST).raise_for_status()
            print(f"first answer after {time.monotonic() - began:.2f} s")
            time.sleep(_WARM_UP_S)

            process, waits = psutil.Process(chain.pid), []
            cpu, count, began = sum(process.cpu_times()[:2]), _transactions(folder), time.monotonic()
            while time.monotonic() - began < _MEASURED_S:
                waits.append(client.post(url, json=_REQUEST).elapsed.total_seconds() * 1000)
                time.sleep(0.05)
            cpu, count = sum(process.cpu_times()[:2]) - cpu, _transactions(folder) - count
            print(f"{count / _MEASURED_S:.0f} transactions a second on {cpu / _MEASURED_S:.0%} of a core")
            print(f"RPC answers in {statistics.median(waits):.1f} ms, and at worst {max(waits):.0f} ms")
            print(f"{process.memory_info().rss / 1e6:.0f} MB of memory")

            began = time.monotonic()
            chain.terminate()
            chain.wait()
            print(f"stopped in {time.monotonic() - began:.2f} s")
        size = sum(file.stat().st_size for file in Path(folder).iterdir())
        print(f"{size / max(_transactions(folder), 1) / 1000:.1f} kB of disk for each transaction")


if __name__ == "__main__":
    main()
