"""Every read route and page of the demo, with 1,000,000 calls and 1,000,000 decisions stored.

The demo runs until it has real rows. They are copied up to size, with all the decisions in one coin's log
and the calls spread over 1,000 desks, and the demo is started again on them. It needs 10 GB of disk.
"""

import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
from solders.pubkey import Pubkey

from tailkeeper.operations.folder import Folder
from tailkeeper_cli.demo import stage

ROWS = 1_000_000
DESKS = 1000
REQUESTS = 100
MINT = str(stage.COINS[0].mint.pubkey())
_UP_TO = "WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {})"


@contextmanager
def demo(data: Path, speed: float, **settings: str) -> Iterator[httpx.Client]:
    command = [sys.executable, "-m", "tailkeeper_cli", "demo", "--port", "0", "--data", str(data)]
    environment = os.environ | {"TAILKEEPER_READS_PER_MIN": "10000000"} | settings
    with subprocess.Popen(
        [*command, "--speed", str(speed)], stdout=subprocess.PIPE, env=environment, text=True
    ) as process:
        try:
            assert process.stdout
            with httpx.Client(base_url=process.stdout.readline().split()[1], timeout=60) as http:
                yield http
        finally:
            process.terminate()


def copy_rows(store: sqlite3.Connection, table: str, where: str, count: int, **changed: str) -> None:
    """The last row that `where` finds, `count` times. `changed` gives columns as SQL, which may use `n`."""
    names = [row[1] for row in store.execute(f"PRAGMA table_info({table})") if row[1] != "id"]
    columns, values = (", ".join(each.get(name, f'"{name}"') for name in names) for each in ({}, changed))
    source = f"(SELECT * FROM {table} WHERE {where} ORDER BY rowid DESC LIMIT 1)"
    copies = f"SELECT {values} FROM {source} CROSS JOIN numbers"
    store.execute(f"{_UP_TO.format(count)} INSERT INTO {table} ({columns}) {copies}")


def fill(path: Path) -> None:
    mints = [str(Pubkey.new_unique()) for _ in range(DESKS)]
    with closing(sqlite3.connect(path)) as store, store:
        store.create_function("desk_of", 1, lambda n: mints[n % DESKS])
        copy_rows(store, "coins", "true", DESKS, mint="desk_of(n)", script="NULL")
        copy_rows(store, "desks", "true", DESKS, mint="desk_of(n)")
        [first] = store.execute("SELECT max(id) + 1 FROM tracks").fetchone()
        closed = "id IN (SELECT track FROM calls) AND done_at IS NOT NULL"
        copy_rows(store, "tracks", closed, ROWS // 10, observed="false", mint="'copy ' || n")
        long_ago = "at - 86400 * 30"  # or the desks would take them for this hour's
        copy_rows(
            store, "calls", "true", ROWS, desk="desk_of(n)", track=f"{first} + (n - 1) / 10", at=long_ago
        )
        [last] = store.execute('SELECT max("index") FROM decisions WHERE mint = ?', [MINT]).fetchone()
        placed = {"index": f"{last} + n", "record": f"json_set(record, '$.index', {last} + n)"}
        # One in fifty is an action.
        status = "iif(n % 50, NULL, 'spent')"
        copy_rows(store, "decisions", f"mint = '{MINT}' AND status = 'spent'", ROWS, status=status, **placed)


def paths(http: httpx.Client) -> list[str]:
    listed = http.get("/openapi.json").json()["paths"]
    reads = [
        path.replace("{mint}", MINT)
        for path in listed
        if "get" in listed[path] and "security" not in listed[path]["get"]
    ]
    busy_desk = http.get("/tokens").json()["items"][0]["mint"]
    return [
        *(path for path in reads if "{" not in path and not path.endswith((".jsonl", "/events"))),
        *(f"/calls?cursor={ROWS // 2}", f"/calls?desk={busy_desk}", f"/desks?cursor={DESKS - 50}"),
        *(
            f"/tokens/{MINT}/decisions?{query}"
            for query in (f"cursor={ROWS // 2}", "status=spent", "status=lost")
        ),
        *(
            "/",
            "/launch",
            "/insights",
            "/workshop",
            f"/coin/{MINT}",
            f"/coin/{MINT}?cursor=5000",
            f"/coin/{busy_desk}",
        ),
    ]


def process_metric(http: httpx.Client, name: str) -> float:
    return float(http.get("/metrics").text.split(f"\nprocess_{name} ")[1].split()[0])


def time_path(http: httpx.Client, path: str) -> None:
    seconds, cpu = [], process_metric(http, "cpu_seconds_total")
    for _ in range(REQUESTS):
        began = time.perf_counter()
        http.get(path).raise_for_status()
        seconds.append(time.perf_counter() - began)
    cpu = (process_metric(http, "cpu_seconds_total") - cpu) / REQUESTS
    median, p95 = (1000 * sorted(seconds)[REQUESTS * share // 100] for share in (50, 95))
    shown = path.replace(MINT, "MINT")
    print(f"p50 {median:5.1f} ms  p95 {p95:5.1f} ms  keeper's CPU {1000 * cpu:5.1f} ms  {shown}")


def download(http: httpx.Client) -> None:
    before = most = process_metric(http, "resident_memory_bytes")
    began, lines, size = time.perf_counter(), 0, 0
    with http.stream("GET", f"/tokens/{MINT}/decisions.jsonl") as reply:
        for chunk in reply.iter_bytes(2**25):
            lines, size = lines + chunk.count(b"\n"), size + len(chunk)
            most = max(most, process_metric(http, "resident_memory_bytes"))
    print(
        f"decisions.jsonl: {lines:,} lines, {size / 1e6:,.0f} MB in {time.perf_counter() - began:.0f} s;"
        f" the keeper's memory went from {before / 1e6:.0f} MB to at most {most / 1e6:.0f} MB"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        with demo(Path(folder), 10, TAILKEEPER_CALL_WINDOW_MIN="1", TAILKEEPER_HUNT_MIN_SCORE="0") as http:
            while not (
                http.get(f"/tokens/{MINT}/agent").json()["journal"]
                and any(
                    call["result"]["paper_ending"] and call["result"]["outcome"]
                    for call in http.get("/calls").json()["items"]
                )
            ):
                time.sleep(1)
        fill(Folder(Path(folder)).database)
        with demo(Path(folder), 1) as http:
            while not http.get("/market").json()["items"]:
                time.sleep(1)
            for path in paths(http):
                time_path(http, path)
            download(http)


if __name__ == "__main__":
    main()
