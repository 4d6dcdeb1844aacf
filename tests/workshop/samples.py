"""Sources that differ from the starter's, and sending them."""

import asyncio
import json

from tailkeeper_sdk.bundled import STARTER, WORKSPACE
from tailkeeper_sdk.replies.workshop import Submission, Upload
from tailkeeper_sdk.source import Source

ROUTE = "/workshop/submissions"
FILES = Source.bundled(STARTER).files
LIB = FILES["src/lib.rs"]


def replaced(text, old, new):
    assert old in text
    return text.replace(old, new)


def with_code(code, name="sample"):
    return Source.of(name, FILES | {"src/lib.rs": LIB + code})


def faulty():
    """It ignores `idle`, acts on code 2 without declaring it, burns on hold, and outspends keeper.json."""
    agent, needs = json.loads(FILES["agent.json"]), json.loads(FILES["keeper.json"])
    agent["options"][2] = {"code": 5, "name": "idle", "about": "<script>alert(1)</script> \x1b[2J"}
    needs["caps"] = {"stepBps": 1, "dayBps": 2}
    # The crate's own macro never lets a hold act, so this has a copy of it.
    macro = (WORKSPACE / "programs/agent-script/src/program.rs").read_text().replace("$crate", "agent_script")
    macro = replaced(
        macro, "SCRIPT.spend(choice", "SCRIPT.spend(Choice { option: choice.option.max(1), ..choice }"
    )
    macro = replaced(macro, "macro_rules! script", "macro_rules! own_script")
    lib = macro + replaced(LIB, "script! {", "own_script! {")
    return Source.of(
        "faulty", {"src/lib.rs": lib, "agent.json": json.dumps(agent), "keeper.json": json.dumps(needs)}
    )


ENDLESS = "\n#[allow(long_running_const_eval)]\npub const NEVER: u8 = loop {};\n"


def upload(client, source):
    return client.post(ROUTE, Submission, Upload(source.name, source.files))


async def submit(client, source):
    """Gives it once it is built and read, or has failed."""
    submission = await upload(client, source)
    async with asyncio.timeout(300):
        while submission.status == "building":
            await asyncio.sleep(0.2)
            submission = await client.get(f"{ROUTE}/{submission.id}", Submission)
    return submission
