"""Follows docs/builders.md, block by block, with the wheel installed far from the checkout."""

import os
import re
import shlex
import subprocess
import sys
import sysconfig
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

ROOT = Path(__file__).parents[2]
BLOCKS = re.findall(r"(?ms)^```(sh|diff)\n(.*?)^```", (ROOT / "docs" / "builders.md").read_text())


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


@pytest.fixture
def installed(tmp_path):
    """The folder of its commands. It borrows our libraries, by a path that does not bring the checkout in."""
    env = tmp_path / "env"
    run(sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={tmp_path}", cwd=ROOT)
    run(sys.executable, "-m", "venv", env)
    run(env / "bin" / "pip", "install", "--no-index", "--no-deps", *tmp_path.glob("*.whl"))
    (packages,) = env.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    where = "import tailkeeper_sdk.bundled as b; print(b.STARTER.source.resolve())"
    assert run(env / "bin" / "python", "-I", "-c", where).startswith(str(env))
    return env / "bin"


class Reader:
    """Types what the guide says, and changes only its ports and its two placeholders."""

    def __init__(self, commands, folder, stack):
        self.folder, self.stack, self.said, self.filled = folder, stack, {}, {}
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        path = f"{commands}{os.pathsep}{os.environ['PATH']}"
        self.terminal = {"cwd": folder, "env": environment | {"PATH": path}}

    def edit(self, diff):
        name, *lines = diff.splitlines(keepends=True)
        old, new = ("".join(line[1:] for line in lines if line[0] != other) for other in "+-")
        path = self.folder / name.removeprefix("--- ").strip()
        assert path.read_text().count(old) == 1, diff
        path.write_text(path.read_text().replace(old, new))

    def type(self, line):
        words = [self.filled.get(word, word) for word in shlex.split(line)]
        if words[1] == "demo":
            return self.start_demo(words)
        if words[1] == "verify":
            self.wait_for_a_step()
        said = self.said[words[1]] = run(*words, **self.terminal)
        if words[1] == "submit":
            self.filled["SUBMISSION"] = re.search(r"submission (\w+)", said)[1]
        if words[1] == "launch":
            self.filled["MINT"] = re.search(r"/coin/(\w+)", said)[1]
        return None

    def start_demo(self, words):
        any_port = ["0" if word == "8000" else word for word in words]
        demo = self.stack.enter_context(
            subprocess.Popen(any_port, stdout=subprocess.PIPE, text=True, **self.terminal)
        )
        self.stack.callback(demo.terminate)
        self.pages, rpc = (demo.stdout.readline().split()[1] for _ in range(2))
        self.filled |= {"http://127.0.0.1:8000": self.pages, "http://127.0.0.1:8001": rpc}

    def wait_for_a_step(self):
        deadline = time.monotonic() + 120
        while not (told := re.findall(r'"journal":"([^"]*)"', self.log())):
            assert time.monotonic() < deadline, self.log()
            time.sleep(0.2)
        self.journal = told[0]

    def log(self):
        return httpx.get(f"{self.pages}/tokens/{self.filled['MINT']}/decisions.jsonl", timeout=30).text


def test_the_guide_goes_from_nothing_to_a_verified_decision(installed, tmp_path):
    (tmp_path / "work").mkdir()
    with ExitStack() as stack:
        reader = Reader(installed, tmp_path / "work", stack)
        for kind, block in BLOCKS:
            for part in [block] if kind == "diff" else block.splitlines():
                (reader.edit if kind == "diff" else reader.type)(part)
    said = reader.said
    assert list(said) == [
        "new",
        "check",
        "build",
        "test",
        "backtest",
        "submit",
        "workshop",
        "launch",
        "verify",
    ]
    assert "The least pot that can act is 0.02 SOL" in said["check"]
    assert said["test"].count("split, ") == 6
    assert "split 3" in said["backtest"]
    assert "<svg" in (tmp_path / "work" / "tailkeeper-backtest.html").read_text()
    assert re.search(r"Source hash (\w+)", said["build"])[1] in said["submit"]
    assert reader.journal.startswith("Chose split (medium)")
    bought, burned = (int(count.replace(",", "")) for count in re.findall(r"([\d,]+) tokens", reader.journal))
    assert burned == pytest.approx(bought / 2, abs=1)
    assert re.search(r"\([1-9]\d* spent", said["verify"])
    assert said["verify"].endswith("All holds.\n")
