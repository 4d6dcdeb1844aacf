"""The operator's guide, word for word. It holds the builder's path too, and uses ports 8000 and 8899."""

import os
import re
import socket
import subprocess
import sys
from pathlib import Path

GUIDE = Path(__file__).parents[2] / "docs" / "operators.md"


def test_the_rehearsal_ends_with_a_spent_decision_that_verifies(agave, tmp_path):
    for port in (8000, 8100, 8899, 8900, 9900):
        socket.create_server(("127.0.0.1", port)).close()  # or the guide would talk to somebody else's
    script = "\n".join(re.findall(r"```sh\n(.*?)```", GUIDE.read_text(), re.DOTALL))
    path = os.pathsep.join([str(Path(sys.executable).parent), str(agave.parent), os.environ["PATH"]])
    shell = [
        "timeout",
        "1500",
        "bash",
        "-exo",
        "pipefail",
        "-c",
        f"trap 'kill $(jobs -p); wait' EXIT\n{script}",
    ]
    log = tmp_path / "log"
    with log.open("w") as out:
        done = subprocess.run(
            shell, cwd=tmp_path, env=os.environ | {"PATH": path}, stdout=out, stderr=out, check=False
        )
    print(said := log.read_text())
    assert done.returncode == 0
    assert re.search(r'"decide": "\w+",\s+"step": "\w+"', said)
    assert re.search(r"Actions: \d+ \([1-9]\d* spent", said)
    assert "All holds." in said
    assert "Traceback" not in said
