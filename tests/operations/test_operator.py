"""From nothing to running, with the real commands, a real build, and the local chain."""

import itertools
import json
import re
import shutil

import httpx
import pytest
from based58 import b58decode
from solders.hash import Hash
from solders.keypair import Keypair
from solders.transaction import Transaction
from starlette.responses import Response

from tailkeeper.operations.deployment import look
from tailkeeper_sdk.loader import Buffer, program_address
from tailkeeper_sdk.rpc import Rpc, Sender
from tailkeeper_sdk.sysvars import SBPF_V3
from tests.operations.servers import go_between, webhook
from tests.operations.terminal import Operator, free_port
from tests.wire import eventually


async def findings(operator, *flags, code, **settings):
    found = json.loads(await operator("doctor", "--json", *flags, code=code, **settings))
    assert all(each["mend"] for each in found if each["result"] != "ok")
    return {(each["check"], each["result"]): each["detail"] for each in found}


@pytest.fixture
async def operator(localnet, tmp_path):
    operator = Operator(tmp_path / "keeper")
    await operator.init(localnet)
    return operator


async def test_a_deployment_from_its_first_try_to_being_handed_over(operator, localnet, tmp_path):
    admin, old_agent = operator.key(operator.admin), operator.key(operator.agent).pubkey()
    program, multisig = program_address(admin.pubkey(), operator.read_seed()), Keypair()
    async with Rpc.at(localnet.url) as rpc:
        assert "has 0.0000 SOL, and this needs" in await operator("deploy", "--yes", code=2)
        stated = await operator("deploy", "--airdrop", code=1)  # nobody says yes
        assert await rpc.balance(admin.pubkey()) == 5 * 10**9

        sent = []

        def stall(method, _):
            sent.extend([method] * (method == "sendTransaction"))
            return Response(status_code=503) if len(sent) > 40 else None

        async with go_between(localnet, stall) as url:
            process = await operator.start("deploy", "--yes", rpc_url=url)
            await eventually(lambda: len(sent) > 40, 120)
            process.kill()
            await process.communicate()
        buffer = Buffer(rpc, Sender(rpc), admin, operator.binary.read_bytes())
        assert (await rpc.account(buffer.address)).data.strip(b"\0")[40:].strip(b"\0")
        await operator("deploy", "--yes")
        code, config = await look(rpc, program)
        assert (code.authority, config.agent) == (operator.key(operator.upgrade).pubkey(), old_agent)
        cost = sum(map(float, re.findall(r"\d+\.\d{4}", stated)))
        assert 5 - await rpc.balance(admin.pubkey()) / 1e9 == pytest.approx(cost, abs=0.0005)

        await operator("deploy", "--admin-to", multisig.pubkey(), "--final", "--yes")
        code, config = await look(rpc, program)
        assert (code.authority, config.roles.admin) == (None, multisig.pubkey())

        asked = await operator("deploy", "--replace-agent", "--yes", code=2)
        assert operator.key(operator.agent).pubkey() == old_agent
        unsigned = Transaction.from_bytes(b58decode(re.search(r"base58:\n(\w+)", asked)[1].encode()))
        await rpc.call("requestAirdrop", multisig.pubkey(), 10**9, shape=str)
        unsigned.sign([multisig], Hash.from_string((await rpc.blockhash()).blockhash))
        await rpc.send(bytes(unsigned))
        assert "Restart the keeper" in await operator("deploy", "--replace-agent", "--yes")
        _, config = await look(rpc, program)
        assert [each.key for each in config.agent_keys] == [old_agent, operator.key(operator.agent).pubkey()]

    shutil.rmtree(operator.offline)
    async with webhook() as (url, posted):
        operator.set(alert_url=f"{url}/hookSECRET1", log_format="json")
        async with operator.running(low_balance_sol=100) as site, httpx.AsyncClient(base_url=site) as http:
            await eventually(lambda: [each for each in posted if each["kind"] == "low_balance"])
            metrics = (await http.get("/metrics")).text
            assert 'tailkeeper_alerts_total{kind="low_balance"} ' in metrics
            assert 'tailkeeper_rpc_requests_total{endpoint="1",ok="true"} ' in metrics
            found = await findings(operator, "--alert", code=0)
            assert found["keeper", "ok"].startswith("running")
            assert found["feed", "ok"].startswith("the market is off")
            assert found["program", "ok"].endswith("it is final")
            assert posted[-1]["kind"] == "test"
            await operator("backup", tmp_path / "copy")
    assert "low_balance" in [json.loads(line).get("alert") for line in operator.log.splitlines()]
    copied = b"".join(path.read_bytes() for path in (tmp_path / "copy").rglob("*") if path.is_file())
    assert not any(secret in copied for secret in (b"hookSECRET1", operator.agent.read_bytes()))

    operator.binary.write_bytes(b"another")
    operator.agent.write_text(Keypair().to_json())
    assert {("program", "fail"), ("config", "fail")} <= set(await findings(operator, code=1))


async def test_doctor_names_each_thing_that_is_wrong_and_shows_no_key(operator, localnet):
    slots = itertools.count()

    def poor_provider(method, params):
        if method == "getProgramAccounts":
            return {"error": {"code": -32601, "message": "not on the plan of keySECRET99"}}
        if method == "getSignaturesForAddress":
            return {"error": {"code": -32011, "message": "no history"}}
        if method == "getSlot" and next(slots) == 3:
            return Response(status_code=429)
        if method == "getMultipleAccounts" and params[0] == [str(SBPF_V3)]:
            return {"result": {"context": {"slot": 1}, "value": [None]}}
        return None

    dead = f"127.0.0.1:{free_port()}"
    async with go_between(localnet, poor_provider) as url:
        assert "does not run SBPF v3" in await operator("deploy", "--yes", code=2, rpc_url=url)
        found = await findings(
            operator,
            code=1,
            rpc_url=f"{url}/keySECRET99,http://{dead}",
            rpc_rate=20,
            market_feed_url=f"ws://{dead}",
            chat_url=f"http://{dead}",
            chat_model="absent",
        )
    assert "holders" in found["RPC 1", "warn"]
    assert "getSignaturesForAddress" in found["RPC 1", "fail"]
    assert "over its limit" in found["RPC 1 rate", "warn"]
    assert "SBPF v3" in found["cluster", "fail"]
    assert {(check, "fail") for check in ("RPC 2", "program", "balances", "feed", "model")} <= set(found)
    assert "SECRET" not in str(found)


async def test_a_folder_stays_with_its_cluster_and_a_key_stays_private(operator):
    operator.cluster.write_text("another\n")
    assert "belongs to the cluster whose genesis hash is another" in await operator("run", code=2)
    assert not operator.database.exists()
    operator.agent.chmod(0o644)
    assert "chmod 600" in await operator("run", code=2)
