"""The Workshop of a running demo, through its commands, routes and pages."""

import asyncio
import gzip
import json
from contextlib import asynccontextmanager

import httpx
import pytest
import pytest_asyncio
from solders.keypair import Keypair
from solders.pubkey import Pubkey

from tailkeeper_sdk.bundled import COMPANION, EXAMPLES
from tailkeeper_sdk.client.api import Client, Refused
from tailkeeper_sdk.client.launching import KeyWallet, sign_in
from tailkeeper_sdk.companion.accounts import Approval
from tailkeeper_sdk.companion.addresses import approval_address
from tailkeeper_sdk.companion.deployment import Deployment, program_data_address
from tailkeeper_sdk.localnet.genesis import ADMIN
from tailkeeper_sdk.replies.workshop import Dossier, Rejection, Submission
from tailkeeper_sdk.rpc import Rpc
from tailkeeper_sdk.source import Source
from tests.demo.running import running_demo, tailkeeper
from tests.wire import eventually
from tests.workshop.samples import FILES, ROUTE, faulty, submit, with_code

pytestmark = pytest.mark.asyncio(loop_scope="module")
CANARY = "the canary sings"


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def demo(built_starter):
    settings = {"TAILKEEPER_SETTLE_INTERVAL_S": "10", "TAILKEEPER_WORKSHOP_MAX_EACH": "20"}
    async with running_demo("--speed", 10, CANARY=CANARY, **settings) as demo:
        yield demo
        code, log = await demo.interrupt()
        assert (code, "Traceback" in log) == (0, False), log


@asynccontextmanager
async def visitor(demo, key=None):
    async with Client(demo.pages) as client:
        await sign_in(client, KeyWallet(key or Keypair()))
        yield client


def workshop(demo, *arguments):
    return tailkeeper("workshop", *arguments, "--demo", "--to", demo.pages)


def key_file(path, key):
    path.write_text(key.to_json())
    return path


async def account(demo, address):
    async with Rpc.at(demo.rpc) as rpc:
        return await rpc.account(address)


async def approval_of(demo, script):
    return Approval.from_bytes(
        (await account(demo, approval_address(COMPANION.id, Pubkey.from_string(script)))).data
    )


async def test_the_demos_agents_have_public_source_with_the_approved_hash_and_a_clean_reading(demo):
    for example in EXAMPLES:
        published = await demo.get(f"/agents/{example.id}/source")
        digest = Source.of(published["name"], published["files"]).digest()
        assert digest == (await approval_of(demo, str(example.id))).terms.source_hash

    async def all_read():
        await asyncio.sleep(0.2)
        return (await demo.http.get("/workshop")).text.count("No fault in") == len(EXAMPLES)

    await eventually(all_read, 120)


async def test_a_submission_is_approved_launched_and_paid_and_then_revoked(demo, tmp_path):
    builder, folder = Keypair(), tmp_path / "project"
    rules = json.loads(FILES["rules.json"]) | {"rules": [{"when": {}, "option": "burn"}]}
    source = Source.of("eager", FILES | {"rules.json": json.dumps(rules)})
    source.write(folder)
    wallet = key_file(tmp_path / "builder.json", builder)
    code, output = await tailkeeper("submit", folder, "--to", demo.pages, "--keypair", wallet, "--json")
    submitted = json.loads(output.splitlines()[-1])
    assert (code, submitted["status"], submitted["script"]) == (0, "ready", None), output
    assert "burned" in submitted["reading"]["options"][1]["did"][0]
    id_ = submitted["id"]

    async with visitor(demo, ADMIN) as admin:
        dossier = await admin.get(f"{ROUTE}/{id_}/dossier", Dossier)
        with pytest.raises(Refused, match="the chain has no approval"):
            await admin.post(f"{ROUTE}/{id_}/approval", Submission)
    assert (await demo.http.get(f"/agents/{dossier.script}/source")).status_code == 404

    # As an operator does it: a key file, and the chain from settings.
    operator = ("--to", demo.pages, "--keypair", key_file(tmp_path / "admin.json", ADMIN))
    settings = {
        "TAILKEEPER_RPC_URL": demo.rpc,
        "TAILKEEPER_RPC_RATE": "0",
        "TAILKEEPER_PROGRAM": str(COMPANION.id),
    }
    before = (await account(demo, ADMIN.pubkey())).lamports
    code, output = await tailkeeper(
        "workshop", "approve", id_, "--yes", "--builder-percent", "25%", *operator, **settings
    )
    assert code == 0, output
    stated = float(output.partition("This costs ")[2].split()[0])
    assert (before - (await account(demo, ADMIN.pubkey())).lamports) / 1e9 == pytest.approx(stated, rel=0.005)
    assert await workshop(demo, "approve", id_) == (0, f"Approved eager as {dossier.script}\n")

    terms = (await approval_of(demo, dossier.script)).terms
    deployed = Deployment.from_bytes(
        (await account(demo, program_data_address(Pubkey.from_string(dossier.script)))).data
    )
    assert (deployed.binary, deployed.authority) == (dossier.binary, None)
    assert (terms.source_hash, terms.builder, terms.builder_bps) == (source.digest(), builder.pubkey(), 2500)
    assert (await demo.get(f"/agents/{dossier.script}/source"))["files"] == source.files

    async with Rpc.at(demo.rpc) as rpc:  # a wallet with no rent cannot receive so little
        await rpc.call("requestAirdrop", builder.pubkey(), 10**9, shape=str)
    coin = ("--name", "Eager", "--ticker", "EAGER", "--agent", "eager", "--pot-seed", "5", "--first-buy", "2")
    code, output = await tailkeeper("launch", *coin, "--to", demo.pages, "--demo-wallet")
    assert code == 0, output

    async def paid():
        await asyncio.sleep(0.2)
        return (await account(demo, builder.pubkey())).lamports > 10**9

    await eventually(paid, 90)

    assert (await tailkeeper("workshop", "revoke", dossier.script, *operator[2:], **settings))[0] == 0
    assert (await approval_of(demo, dossier.script)).revoked_at is not None
    assert (await workshop(demo, "revoke", id_, "--undo"))[0] == 0
    assert (await approval_of(demo, dossier.script)).revoked_at is None


async def test_the_reading_flags_all_four_faults_and_a_rejection_gives_reasons(demo):
    async with visitor(demo) as builder:
        submission = await submit(builder, faulty())
        assert (await submit(builder, faulty())).id == submission.id
        reading, route = submission.reading, f"{ROUTE}/{submission.id}"
        assert reading, submission.log
        assert {flag.kind for flag in reading.faults} == {
            "ignored_option",
            "undeclared_code",
            "hold_spends",
            "over_caps",
        }
        faults = {option.name: option.faults for option in reading.options}
        assert faults == {"hold": ["hold_spends"], "burn": ["over_caps"], "idle": ["ignored_option"]}

        for refused in (
            builder.get(ROUTE, dict),
            builder.get(f"{route}/dossier", dict),
            builder.post(f"{route}/rejection", dict, Rejection("no")),
            builder.post(f"{route}/approval", dict),
        ):
            with pytest.raises(Refused, match="only the companion program's admin"):
                await refused

    (_, listed), (_, shown), (code, output) = await asyncio.gather(
        workshop(demo, "list"),
        workshop(demo, "show", submission.id),
        workshop(demo, "approve", submission.id, "--yes"),
    )
    assert listed.startswith(f"{submission.id}  ready")
    assert "  | fn act(" in shown
    assert "FAULT: idle (code 5) is declared, but did nothing" in shown
    assert "\x1b" not in shown
    assert (code, "--despite-faults" in output) == (2, True)

    assert (await workshop(demo, "reject", submission.id, "<b>Hold</b> must hold."))[0] == 0
    assert (await demo.get(route))["reasons"] == "<b>Hold</b> must hold."
    page = (await demo.http.get(f"/workshop/follow/{submission.id}")).text
    assert "&lt;b&gt;Hold" in page
    assert "&lt;script&gt;alert" in page
    assert "fn act(" not in page


async def test_the_compiler_sees_neither_the_keepers_files_nor_its_variables(demo, tmp_path):
    (tmp_path / "canary").write_text(CANARY)
    code = f'compile_error!(include_str!("{tmp_path}/canary"));\ncompile_error!(env!("CANARY"));\n'
    async with visitor(demo) as builder:
        submission = await submit(builder, with_code(code))
    assert submission.status == "failed"
    assert "No such file or directory" in submission.log
    assert "environment variable `CANARY` not defined" in submission.log
    assert CANARY not in submission.log


async def test_a_hostile_upload_is_refused_before_anything_is_stored(demo):
    def upload(files):
        return json.dumps({"name": "hostile", "files": FILES | files}).encode()

    assert (await demo.http.post(ROUTE, json={"name": "x", "files": FILES})).status_code == 401
    bomb = gzip.compress(upload({"src/big.rs": " " * 50_000_000}))
    async with (
        visitor(demo) as builder,
        httpx.AsyncClient(base_url=demo.pages, cookies=builder._http.cookies) as http,
    ):
        for body, headers, status, why in [
            (upload({"../../escape.rs": ""}), {}, 400, "cannot be part of a source"),
            (upload({"build.rs": "fn main() {}"}), {}, 400, "cannot be part of a source"),
            (upload({"src/link.rs": {"link": "elsewhere"}}), {}, 400, "Expected `str`"),
            (upload({"src/big.rs": " " * 300_000}), {}, 400, "at most 64 files"),
            (bomb, {"content-encoding": "gzip"}, 400, "not valid"),
            (bomb, {"content-type": "application/gzip"}, 415, "application/json"),
        ]:
            reply = await http.post(
                ROUTE, content=body, headers={"content-type": "application/json"} | headers
            )
            assert (reply.status_code, why in reply.json()["detail"]) == (status, True), reply.text
    async with visitor(demo, ADMIN) as admin:
        assert "hostile" not in [each["name"] for each in (await admin.get(ROUTE, dict))["items"]]
