import asyncio
import json
import logging
import os
import re
import time
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from solders.keypair import Keypair

from tailkeeper.alerts import Alert, alert
from tailkeeper.loops import Loops
from tailkeeper.metrics import REGISTRY
from tailkeeper.operations.folder import Folder
from tailkeeper.operations.logs import Lines, Masker
from tailkeeper.operations.settings import OperatorSettings
from tailkeeper.operations.watch import Watch
from tailkeeper.operations.webhook import posting_alerts
from tailkeeper.replay.clock import VirtualClock
from tailkeeper_cli.doctor.machine import days_left
from tailkeeper_sdk.clock import WallClock
from tailkeeper_sdk.rpc import Rpc
from tailkeeper_sdk.sysvars import chain_time
from tests.operations.servers import webhook
from tests.wire import eventually

MASK = Masker(
    ["sk-SECRET-1234", "https://a.example/v2/pathSECRET9, https://b.example/?api-key=query%2BSECRET", "x"]
)


def line(message, *, as_json=False, error=None):
    record = logging.LogRecord("any", logging.ERROR, "", 0, message, (), error and (type(error), error, None))
    return Lines(MASK, as_json=as_json).format(record)


@pytest.mark.parametrize("as_json", [False, True])
@pytest.mark.parametrize(
    "leak",
    [
        "bad key sk-SECRET-1234",
        "the RPC answered 'pathSECRET9 is over its plan'",
        "the RPC answered 'query+SECRET is over its plan'",
        "cannot reach wss://other.example/SECRET?k=SECRET",
        "postgresql://keeper:SECRET@db.example/keeper",
    ],
)
def test_a_secret_is_masked_in_a_message_and_in_a_traceback(leak, as_json):
    assert "SECRET" not in line(leak, as_json=as_json, error=ValueError(leak))


def test_masking_leaves_what_an_operator_needs():
    assert MASK("x at http://127.0.0.1:8000, not https://a.example/key") == (
        "x at http://127.0.0.1:8000, not https://a.example/***"
    )


@given(st.text(st.characters()))
def test_a_strangers_text_cannot_forge_a_line(text):
    assert len(line(text).splitlines()) == 1
    assert json.loads(line(text, as_json=True))["level"] == "ERROR"


async def test_an_alert_is_posted_once_masked_and_inert_from_any_thread():
    async with webhook() as (url, posted), posting_alerts(url, MASK):
        for _ in range(3):
            await asyncio.to_thread(alert, Alert.LIMIT, "a desk", "@everyone <!channel> sk-SECRET-1234")
        alert(Alert.LIMIT, "another", "stopped")
        await eventually(lambda: len(posted) == 2)
    assert [(each["kind"], each["subject"]) for each in posted] == [("limit", "a desk"), ("limit", "another")]
    assert posted[0]["text"] == posted[0]["content"] == "Tailkeeper: a desk: _everyone (!channel) ***"


async def test_an_alert_outlasts_a_webhook_that_is_down(caplog):
    async with webhook(failures=2) as (url, posted), posting_alerts(f"{url}/SECRET", MASK, pause_s=0.01):
        alert(Alert.LOG_GAP, "a coin", "a gap")
        await eventually(lambda: posted)
    assert caplog.text.count("HTTP 500") == 2
    assert "SECRET" not in caplog.text


def raised(caplog):
    return [(record.alert, record.subject) for record in caplog.records if hasattr(record, "alert")]


async def test_a_stalled_loop_and_a_full_disk_raise_alerts(tmp_path, caplog):
    clock = VirtualClock(0)
    async with Loops(clock) as loops:
        loops.forever("market feed", asyncio.Event().wait, patience_s=600)
        await Watch(OperatorSettings.load(low_disk_gb=0), loops, None, clock, tmp_path, None).check_machine()
        assert raised(caplog) == []
        await clock.sleep(601)
        await Watch(
            OperatorSettings.load(low_disk_gb=1e9), loops, None, clock, tmp_path, None
        ).check_machine()
    assert raised(caplog) == [("stalled", "market feed"), ("low_disk", "the data folder")]


async def test_an_empty_fee_payer_and_a_skewed_clock_raise_alerts(localnet, tmp_path, caplog):
    payer, settings = Keypair().pubkey(), OperatorSettings.load()
    async with Rpc.at(localnet.url) as rpc:
        await Watch(
            settings, None, rpc, VirtualClock(await chain_time(rpc) + 300), tmp_path, payer
        ).check_chain()
        assert raised(caplog) == [("low_balance", "the fee payer"), ("clock", "the clock")]
        caplog.clear()
        await rpc.call("requestAirdrop", payer, 10**9, shape=str)
        await Watch(settings, None, rpc, WallClock(), tmp_path, payer).check_chain()
    assert raised(caplog) == []
    assert REGISTRY.get_sample_value("tailkeeper_fee_payer_lamports") == 10**9


def test_the_days_of_disk_left_follow_the_growth_so_far(tmp_path, monkeypatch):
    folder = Folder(tmp_path)
    folder.cluster.touch()
    folder.database.write_bytes(bytes(2000))
    assert days_left(folder) is None
    os.utime(folder.cluster, (0, time.time() - 2 * 86_400))
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=45_000))
    assert days_left(folder) == pytest.approx(45, rel=0.01)


def test_the_guide_explains_every_kind_of_alert_and_no_other(pytestconfig):
    table = (pytestconfig.rootpath / "docs/operators.md").read_text().partition("| Kind | Cause |")[2]
    assert re.findall(r"(?m)^\| `(\w+)` \|", table) == list(Alert)
