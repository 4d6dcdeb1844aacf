import hashlib
import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def build(
    folder: Annotated[Path, Argument(help="A script's project.")],
    as_json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Compile a script as the Workshop will. The first use installs the toolchain."""
    from tailkeeper.building.project import Project

    project = Project.read(folder)
    binary = project.build()
    path, digest, source = (
        project.binary_path,
        hashlib.sha256(binary).hexdigest(),
        project.source.digest().hex(),
    )
    if as_json:
        print(
            json.dumps(
                {"path": str(path), "bytes": len(binary), "binary_hash": digest, "source_hash": source}
            )
        )
    else:
        print(f"{path}: {len(binary):,} bytes\nBinary hash {digest}\nSource hash {source}")
