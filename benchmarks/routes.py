"""Every public read and page of the demo, with 1,000,000 calls, 1,000,000 decisions and 10,000 coins.

The demo runs until it has real rows. They are copied up to size, with all the decisions in one coin's log
and the calls spread over every desk, and the demo is started again on them. The paths are asked in turn,
while all the desks hunt. It needs 5 GB of disk.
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

from benchmarks.rows import Figure, Row, percentile
from tailkeeper.operations.folder import Folder
from tailkeeper.store.desks import encode
from tailkeeper.trading.wallet import Wallet
from tailkeeper_cli.demo import stage
from tailkeeper_sdk.bundled import STARTER

ROWS = 1_000_000
COINS = 10_000
ROUNDS, LEAST_S = 100, 60  # a minute holds a look by every desk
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


def sow(data: Path) -> None:
    """Runs the demo until it has an action and a finished call."""

    def finished(result: dict[str, object]) -> bool:
        return bool(result["paper_ending"] and result["outcome"])

    with demo(data, 10, TAILKEEPER_CALL_WINDOW_MIN="1", TAILKEEPER_HUNT_MIN_SCORE="0") as http:
        while not (
            http.get(f"/tokens/{MINT}/agent").json()["journal"]
            and any(finished(call["result"]) for call in http.get("/calls").json()["items"])
        ):
            time.sleep(0.5)


def fill(path: Path) -> None:
    mints = [str(Pubkey.new_unique()) for _ in range(COINS)]
    with closing(sqlite3.connect(path)) as store:
        store.executescript("PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; PRAGMA cache_size=-500000")
        store.create_function("desk_of", 1, lambda n: mints[n % COINS])
        copy_rows(store, "coins", "true", COINS, mint="desk_of(n)", script="NULL")
        copy_rows(store, "desks", "true", COINS, mint="desk_of(n)")
        empty = [(mint, encode(Wallet(mint, mint, mint))) for mint in mints]
        store.executemany("INSERT INTO wallets (desk, state) VALUES (?, ?)", empty)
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
        store.commit()


def paths(http: httpx.Client) -> dict[str, str]:
    """By the name that is shown."""
    listed = http.get("/openapi.json").json()["paths"]
    public = [path for path, methods in listed.items() if "security" not in methods.get("get", ["security"])]
    endless_or_private = ("/events", "/tokens/{mint}/decisions.jsonl", "/workshop/submissions/{id}")
    every = [
        *(path for path in public if path not in endless_or_private),
        *(f"/calls?cursor={ROWS // 2}", "/calls?desk={desk}", f"/desks?cursor={COINS - 50}"),
        *(f"/tokens/{{mint}}/decisions?{q}" for q in (f"cursor={ROWS // 2}", "status=spent", "status=lost")),
        *("/", "/coins", "/coins?find=EMBER", "/launch", "/insights", "/workshop", "/workshop/agents/{id}"),
        *("/coin/{mint}", "/coin/{mint}?cursor=5000", "/coin/{desk}"),
    ]
    desk = http.get("/tokens").json()["items"][0]["mint"]
    return {path: path.format(mint=MINT, desk=desk, id=STARTER.id) for path in every}


def latencies(http: httpx.Client) -> list[Figure]:
    asked = paths(http)
    taken: dict[str, list[float]] = {name: [] for name in asked}
    for _ in range(ROUNDS):
        due = time.monotonic() + LEAST_S / ROUNDS
        for name, path in asked.items():
            taken[name].append(http.get(path).raise_for_status().elapsed.total_seconds() * 1000)
        time.sleep(max(due - time.monotonic(), 0))
    return [Figure(f"p95 of {name}", percentile(ms, 95), "ms", 50) for name, ms in taken.items()]


def download(http: httpx.Client) -> list[Figure]:
    def memory() -> float:
        return float(http.get("/metrics").text.split("\nprocess_resident_memory_bytes ")[1].split()[0]) / 1e6

    before = most = memory()
    began, lines, size = time.perf_counter(), 0, 0
    with http.stream("GET", f"/tokens/{MINT}/decisions.jsonl") as reply:
        for chunk in reply.iter_bytes(2**24):
            lines, size, most = lines + chunk.count(b"\n"), size + len(chunk), max(most, memory())
    assert lines > ROWS
    return [
        Figure("decisions.jsonl: size", size / 1e6, "MB"),
        Figure("decisions.jsonl: time", time.perf_counter() - began, "s"),
        Figure("decisions.jsonl: the keeper's memory before", before, "MB"),
        Figure("decisions.jsonl: its growth meanwhile", most - before, "MB", 100),
    ]


def rows(quick: bool) -> list[Row | Figure]:
    if quick:
        return []
    with tempfile.TemporaryDirectory() as folder:
        sow(data := Path(folder))
        fill(Folder(data).database)
        with demo(data, 1) as http:
            while not http.get("/market").json()["items"]:
                time.sleep(0.5)
            return [*latencies(http), *download(http)]
