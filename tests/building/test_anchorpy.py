import re
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.stock import anchorpy_python, ask_peer
from tailkeeper_sdk import bundled
from tailkeeper_sdk.pump.addresses import PUMP_PROGRAM
from tailkeeper_sdk.pump.maths import INITIAL_VIRTUAL_SOL, INITIAL_VIRTUAL_TOKENS, SUPPLY, market_cap

EXAMPLE = Path(__file__).parents[2] / "examples" / "anchorpy"
READ_IDL = "from anchorpy import *; print(*Coder(Idl.from_json(open(0).read())).instruction.ix_layout)"


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def python():
    return anchorpy_python()


@pytest.mark.parametrize("program", [bundled.COMPANION, *bundled.EXAMPLES], ids=lambda program: program.name)
def test_anchorpy_reads_each_legacy_idl(python, program):
    names = run(python, "-I", "-c", READ_IDL, input=program.legacy_idl_path.read_text()).split()
    assert sorted(names) == sorted(instruction["name"] for instruction in program.idl["instructions"])


def test_the_example_reads_the_state_decides_and_steps(python, start_localnet, tmp_path):
    url = start_localnet("--no-market").url
    mint = run(sys.executable, EXAMPLE / "launch_coin.py", url, tmp_path).strip()
    # Its `fetch_multiple` asks for compressed accounts, in a batch.
    fetched = ask_peer("curves", url=url, program=str(PUMP_PROGRAM), mints=[mint], reads=1)
    assert fetched["caps"] == [market_cap(INITIAL_VIRTUAL_SOL, INITIAL_VIRTUAL_TOKENS)]
    launched, decided, stepped = run(python, "-I", EXAMPLE / "drive.py", url, tmp_path, mint).splitlines()
    assert launched == f"launched: seq 0, option 0, standing False, supply {SUPPLY}"
    assert decided == f"decided: seq 1, option 1, standing True, supply {SUPPLY}"
    left = re.fullmatch(r"stepped: seq 1, option 1, standing False, supply (\d+)", stepped)
    # 5% of a 1 SOL pot buys about 1.76 million tokens on a new curve.
    assert SUPPLY - int(left[1]) == pytest.approx(1.76e12, rel=0.01)
