import asyncio
import sys
import time
from asyncio.subprocess import PIPE, STDOUT

from tailkeeper.store import decisions, sessions
from tailkeeper_api.signin import COOKIE
from tests.api.stand import WITH_AGENT
from tests.desks.floor import floor_with_desk, hot, moved, tape
from tests.wire import eventually

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,response_headers_conformance,"
    "response_schema_conformance,unsupported_method,ignored_auth"
)
CONFIG = """
[dictionaries.mints]
values = ["{mint}"]

[parameters]
"path.mint" = {{ dictionary = "mints", probability = 0.7 }}
"""


async def test_schemathesis_finds_no_server_error_and_no_mismatch(stand, tmp_path):
    floor = await floor_with_desk(stand.database, tape(hot("HOT"), moved("HOT", 150, 0.6)))
    await floor.run(200)
    assert (await stand.client.calls()).items
    user = await stand.user()
    mint = await user.launch(**WITH_AGENT)
    await user.begin(**WITH_AGENT)
    await eventually(lambda: stand.database.read(decisions.latest, mint, "spent"), 60)
    await stand.database.write(sessions.add, "token", user.address, time.time(), 3600)
    (tmp_path / "schemathesis.toml").write_text(CONFIG.format(mint=mint))

    # The stream never ends, and signing out would end the session that the other routes need.
    run = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "schemathesis.cli", "run", f"{stand.url}/openapi.json", "--checks", CHECKS),
        *("--exclude-path", "/events", "--exclude-path", "/auth/sign-out", "-H", f"Cookie: {COOKIE}=token"),
        *("--phases", "coverage,fuzzing", "--max-examples", "10", "--seed", "1", "--no-color"),
        cwd=tmp_path,
        stdout=PIPE,
        stderr=STDOUT,
    )
    output = (await run.communicate())[0].decode()
    print(output)
    assert run.returncode == 0
