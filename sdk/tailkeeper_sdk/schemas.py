"""The JSON Schemas of our formats. `python -m tailkeeper_sdk.schemas agent-schemas` writes them."""

import json
import sys
from pathlib import Path
from typing import Any

import msgspec

from tailkeeper_sdk.decisions.record import Entry
from tailkeeper_sdk.declarations.project import KINDS

_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def schemas() -> dict[str, dict[str, Any]]:
    """By file name."""
    found = {kind.filename.replace(".json", ".schema.json"): kind.model_json_schema() for kind in KINDS}
    hold = {"properties": {"code": {"const": 0}, "name": {"const": "hold"}}}
    options = found["agent.schema.json"]["properties"]["options"]
    options["prefixItems"] = [options["items"] | hold]
    found["decision.schema.json"] = msgspec.json.schema(Entry)
    return {name: _DIALECT | schema for name, schema in found.items()}


if __name__ == "__main__":
    for filename, document in schemas().items():
        Path(sys.argv[1], filename).write_text(json.dumps(document, indent=2) + "\n")
