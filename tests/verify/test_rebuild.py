import asyncio
import subprocess
import sys

import msgspec
from starlette.responses import Response

from tailkeeper_sdk.bundled import STARTER
from tailkeeper_sdk.replies.workshop import Published
from tailkeeper_sdk.source import Source
from tailkeeper_sdk.verify.source import MAX_SOURCE_BYTES
from tests.companions.rig import PROGRAM
from tests.verify.test_verify import first
from tests.wire import serving

SOURCE = Source.bundled(STARTER)


def published(files):
    return msgspec.json.encode(
        Published(str(STARTER.id), str(PROGRAM), SOURCE.name, SOURCE.digest().hex(), files)
    )


async def launched(start_rig, source):
    rig = await start_rig(source.declarations, source=source.digest())
    async with rig.keeper():
        await rig.nth(1, bool)
    return rig


async def test_the_command_builds_a_keepers_source_to_the_deployed_binary(start_rig):
    rig = await launched(start_rig, SOURCE)
    pages = {
        f"/agents/{STARTER.id}/source": published(SOURCE.files),
        f"/tokens/{rig.mint}/decisions.jsonl": b"\n".join(await rig.lines()),
    }

    async def keeper(scope, receive, send):
        await Response(pages[scope["path"]])(scope, receive, send)

    async with serving(keeper) as url:
        arguments = ["verify", str(rig.mint), "--rpc", rig.chain.url, "--log", url, "--rebuild", "--facts"]
        command = [sys.executable, "-m", "tailkeeper_cli", *arguments]
        done = await asyncio.to_thread(subprocess.run, command, capture_output=True, text=True)
    assert (done.returncode, "builds to the deployed script" in done.stdout) == (0, True), done
    assert "--rebuild" not in done.stdout
    assert any("--rebuild" in claim for claim in (await rig.verify()).cannot_prove)


async def test_only_the_approved_source_is_built_and_it_must_give_the_binary(start_rig):
    other = SOURCE.files | {"src/lib.rs": SOURCE.files["src/lib.rs"].replace("2_500", "2_600")}
    assert other != SOURCE.files
    rig = await launched(start_rig, Source.of(SOURCE.name, other))

    async def rebuilt_from(reply):
        (saved := rig.folder / "source.json").write_bytes(reply)
        return await rig.verify(source=str(saved))

    assert "does not build to the deployed script" in first(await rebuilt_from(published(other)))[1]
    assert "so it was not built" in first(await rebuilt_from(published(SOURCE.files)))[1]
    for reply in (b"<html>", b" " * (MAX_SOURCE_BYTES + 1), published(other | {"../build.rs": ""})):
        report = await rebuilt_from(reply)
        assert (report.result, report.not_checked[0][:12], report.rebuilt) == (
            "not_checked",
            "the rebuild:",
            False,
        )
