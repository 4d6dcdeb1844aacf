import re

import pytest

from tailkeeper.trading.reasons import Reason
from tailkeeper.trading.settings import TradingSettings


@pytest.fixture
def manual(pytestconfig):
    return (pytestconfig.rootpath / "docs/trading.md").read_text()


def test_the_manual_lists_every_reason_and_no_other(manual):
    listed = re.findall(r"^\| `([a-z_]+)` \| (.*) \|$", manual, re.MULTILINE)
    assert listed == [(name.lower(), reason.value) for name, reason in Reason.__members__.items()]


def test_the_manual_gives_every_limit_with_its_default(manual):
    listed = dict(re.findall(r"^\| `TAILKEEPER_(\w+)` \| ([\d.]+) \|", manual, re.MULTILINE))
    defaults = TradingSettings.load().model_dump()
    limits = {name: value for name, value in defaults.items() if re.match(r"(trade|exit)_.*(?<!_s)$", name)}
    assert {name.lower(): float(value) for name, value in listed.items()} == limits
