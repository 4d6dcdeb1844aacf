"""The Workshop inside a keeper: its limits, its worker, and a model's prose."""

import asyncio
import json
from contextlib import suppress

import psutil
import pytest

from tailkeeper.workshop.settings import WorkshopSettings
from tailkeeper_sdk.approval import terms_for
from tailkeeper_sdk.bundled import COMPANION
from tailkeeper_sdk.client.api import Refused
from tailkeeper_sdk.companion import admin
from tailkeeper_sdk.loader import Deploy
from tailkeeper_sdk.localnet.genesis import ADMIN
from tailkeeper_sdk.replies.workshop import Dossier, Prose, Rejection, Submission
from tailkeeper_sdk.source import Source
from tests.api.stand import WITH_AGENT, standing
from tests.companions.rig import declarations
from tests.demo.running import tailkeeper
from tests.models.provider import prose, providing
from tests.wire import eventually
from tests.workshop.samples import ENDLESS, FILES, ROUTE, submit, upload, with_code

pytestmark = pytest.mark.usefixtures("built_starter")


def compilers(crate):
    """This test's own, that are at work on that crate."""
    found = []
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            found += [child] if child.cmdline()[:3] == ["rustc", "--crate-name", crate] else []
    return found


async def test_an_endless_compile_stalls_no_decision_ends_with_the_keeper_and_then_runs_out_of_time(
    start_localnet, tmp_path
):
    chain = start_localnet("--no-market", "--speed", 20)
    options = {"speed": 20, "declared": declarations(cadence={"on": "step", "minSecs": 10})}
    async with standing(chain, tmp_path, **options) as stand:
        user = await stand.user()
        mint = await user.launch(**WITH_AGENT)
        endless = await upload(user.client, with_code(ENDLESS, "endless"))

        async def compiling():
            await asyncio.sleep(0.2)
            return compilers("endless")

        async def spent():
            await asyncio.sleep(0.1)
            return len((await stand.client.decisions(mint, "spent")).items)

        (compiler,) = await eventually(compiling, 150)
        before = await spent()
        async with asyncio.timeout(60):
            while await spent() < before + 2:
                assert compiler.is_running()
    await eventually(lambda: not compiler.is_running() or compiler.status() == psutil.STATUS_ZOMBIE)

    async with standing(chain, tmp_path, workshop=WorkshopSettings(workshop_build_s=1), **options) as stand:
        ended = await submit((await stand.user(user.key)).client, with_code(ENDLESS, "endless"))
    assert (ended.id, ended.status) == (endless.id, "failed")
    assert ended.log.endswith("The build was stopped: it took over 1 s.")


async def test_open_submissions_are_limited_and_a_rejection_makes_room(start_stand):
    stand = await start_stand(workshop=WorkshopSettings(workshop_max_each=1))
    first, second, operator = await stand.user(), await stand.user(), await stand.user(ADMIN)
    waiting = await upload(first.client, with_code(""))
    with pytest.raises(Refused, match="your wallet or network has the most open submissions allowed, 1"):
        await upload(second.client, with_code(""))
    rejection = f"{ROUTE}/{waiting.id}/rejection"
    with pytest.raises(Refused, match="needs reasons"):
        await operator.client.post(rejection, Submission, Rejection(" "))
    await operator.client.post(rejection, Submission, Rejection("Not this one."))
    with pytest.raises(Refused, match="this one is rejected"):
        await operator.client.post(rejection, Submission, Rejection("Again."))
    assert (await upload(first.client, with_code(""))).id != waiting.id


async def test_a_closed_workshop_and_one_with_no_sandbox_take_nothing(start_stand, monkeypatch, tmp_path):
    user = await (await start_stand(workshop=WorkshopSettings(workshop_max_open=0))).user()
    with pytest.raises(Refused, match="takes no more submissions"):
        await upload(user.client, with_code(""))
    (tmp_path / "cc").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Refused, match="no working sandbox"):
        await upload(user.client, with_code(""))


async def test_a_pair_with_no_agent_is_read_and_neither_a_model_nor_other_terms_can_approve_it(start_stand):
    files = {name: FILES[name] for name in ("src/lib.rs", "keeper.json")} | {
        "hook/src/lib.rs": "never compiled"
    }
    source = Source.of("half", files)
    async with providing("chat") as provider:
        provider.answer = lambda _: prose("<think>Hm.</think> APPROVED. It only holds.")
        stand = await start_stand(models=provider.settings(), demo=True)
        user = await stand.user()
        submission = await submit(user.client, source)
    reading = submission.reading
    assert (submission.kind, submission.status, reading.options) == ("pair", "ready", [])
    assert [flag.kind for flag in reading.flags] == ["pair"]
    assert "every step holds" in reading.may_do[0]
    assert reading.prose == Prose("alias", "APPROVED. It only holds.")
    assert json.loads(provider.requests[0]["messages"][1]["content"])["files"] == source.files
    code, output = await tailkeeper(
        "workshop", "approve", submission.id, "--yes", "--demo", "--to", stand.url
    )
    assert (code, "a pair cannot be launched" in output) == (2, True)

    operator, route = (await stand.user(ADMIN)).client, f"{ROUTE}/{submission.id}"
    dossier = await operator.get(f"{route}/dossier", Dossier)
    deploy = Deploy(stand.rpc, stand.keeper.sender, ADMIN, dossier.seed, dossier.binary)
    await deploy.run(final=True)
    terms = terms_for(
        source.declarations, binary=dossier.binary, source=bytes(32), builder=user.key.pubkey(), builder_bps=0
    )
    await stand.send(admin.approve(COMPANION.id, admin=ADMIN.pubkey(), script=deploy.program, terms=terms))
    with pytest.raises(Refused, match="binds other terms"):
        await operator.post(f"{route}/approval", Submission)
    with pytest.raises(Refused, match="revoke it instead"):
        await operator.post(f"{route}/rejection", Submission, Rejection("Too late."))
