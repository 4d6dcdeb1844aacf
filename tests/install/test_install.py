"""The last commit, installed as a user would, far from the checkout. Run by `make test-install`."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.demo import running
from tests.wire import eventually

ROOT = Path(__file__).parents[2]


def run(*command):
    subprocess.run(list(map(str, command)), check=True)


@pytest.fixture(params=["wheel", "git URL"])
def installed(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(sys.executable, "-m", "venv", "env")
    pip, source = ("env/bin/pip", "--quiet", "--disable-pip-version-check"), f"git+{ROOT.as_uri()}"
    if request.param == "wheel":
        run(*pip, "wheel", "--no-deps", source)
        (source,) = tmp_path.glob("*.whl")
    run(*pip, "install", source)
    monkeypatch.setattr(running, "TAILKEEPER", (str(tmp_path / "env/bin/tailkeeper"),))


async def test_the_demo_lands_a_decision_that_verifies(installed):
    async def coin_that_acted():
        logs = {mint: await demo.log(mint) for mint in await demo.mints()}
        return next((mint for mint, log in logs.items() if any(e["status"] == "spent" for e in log)), None)

    async with running.running_demo("--speed", 3) as demo:
        code, report = await demo.verify(await eventually(coin_that_acted, 300))
        assert (code, report["result"]) == (0, "ok")
        assert report["spent"] > 0
        assert "<html" in (await demo.http.get("/")).raise_for_status().text
        assert (await demo.interrupt())[0] == 0
    assert (await running.tailkeeper("new", "agent"))[0] == 0
    assert (await running.tailkeeper("check", "agent"))[0] == 0
