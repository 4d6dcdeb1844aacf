"""Stock anchorpy. It cannot be installed beside our solders, so it gets an environment of its own."""

import hashlib
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import platformdirs
from filelock import FileLock

_PINS = Path(__file__).parents[1] / "examples" / "anchorpy" / "requirements.txt"
_PEERS = Path(__file__).parent / "peers"


def anchorpy_python() -> Path:
    """Installed on first use and kept, like the toolchain."""
    key = hashlib.sha256(_PINS.read_bytes() + sys.version.encode()).hexdigest()[:12]
    folder = platformdirs.user_cache_path("tailkeeper", ensure_exists=True) / f"anchorpy-{key}"
    with FileLock(f"{folder}.lock"):
        if not (folder / ".ready").exists():
            subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
            install = ["install", "--quiet", "--disable-pip-version-check", "--requirement", str(_PINS)]
            subprocess.run([folder / "bin" / "pip", *install], check=True)
            (folder / ".ready").touch()
    return folder / "bin" / "python"


def ask_peer(name: str, **task: object) -> dict[str, Any]:
    """Runs that script of `peers/`. It reads its task as JSON, and prints its result as JSON."""
    command = [str(anchorpy_python()), "-I", str(_PEERS / f"{name}.py")]
    result: dict[str, Any] = json.loads(subprocess.check_output(command, input=json.dumps(task).encode()))
    return result
