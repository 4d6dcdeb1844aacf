"""Where the recorded mainnet data is. It is not part of the repository."""

import os
from pathlib import Path

FOLDER = Path(os.environ.get("TAILKEEPER_TEST_DATA", Path(__file__).parents[2] / "shared" / "data")).resolve()
MISSING = f"no recorded data in {FOLDER}: set TAILKEEPER_TEST_DATA"


def recorded() -> Path:
    if not FOLDER.is_dir():
        raise SystemExit(MISSING)
    return FOLDER
