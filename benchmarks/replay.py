"""`tailkeeper replay` over the recorded price paths, and over the same ten times end to end."""

import csv
import gzip
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.recorded import recorded
from benchmarks.rows import Figure, Row
from tailkeeper_sdk.tape.base import lines_of

COPIES = 10


def measure(tape: Path, scratch: Path) -> tuple[float, int, float]:
    """CPU seconds, peak megabytes, and the tape's length in seconds."""
    command = [str(Path(sys.executable).with_name("tailkeeper")), "replay", str(tape.resolve()), "--json"]
    with (
        (scratch / "summary.json").open("w+") as output,
        subprocess.Popen(command, stdout=output, cwd=scratch) as run,
    ):
        usage = os.wait4(run.pid, 0)[2]
        output.seek(0)
        summary = json.load(output)
    seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1_024
    return seconds, megabytes, summary["end"] - summary["start"]


def repeat(source: Path, target: Path, span_s: float) -> None:
    with gzip.open(
        target / f"{source.name.partition('.')[0]}.csv.gz", "wt", compresslevel=1, newline=""
    ) as file:
        writer = csv.writer(file)
        for copy in range(COPIES):
            rows = csv.reader(lines_of(source))
            header = next(rows)
            if copy == 0:
                writer.writerow(header)
            mint, at = header.index("mint"), header.index("t_ms" if "t_ms" in header else "trigger_ms")
            for row in rows:
                row[mint] = f"{copy}{row[mint][1:]}"
                row[at] = row[at] and str(round(float(row[at]) + copy * span_s * 1_000))
                writer.writerow(row)


def rows(quick: bool) -> list[Row | Figure]:
    with tempfile.TemporaryDirectory() as folder:
        tape, scratch = recorded() / "paths", Path(folder)
        seconds, megabytes, span_s = measure(tape, scratch)
        for source in tape.glob("*.csv*"):
            repeat(source, scratch, span_s)
        longer, larger, _ = measure(scratch, scratch)
    return [
        Figure("replay of the recorded paths", seconds, "s of CPU", 30),
        Figure("replay of the recorded paths", megabytes, "MB", 500),
        Figure(f"replay of {COPIES} times the tape", longer / seconds, "times the time", 11),
        Figure(f"replay of {COPIES} times the tape", larger, "MB"),
    ]
