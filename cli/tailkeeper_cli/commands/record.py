from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def record(
    file: Annotated[Path, Argument(help="A new file. A name that ends in .gz is compressed.")],
    seconds: Annotated[float | None, Option(min=0, help="Stop after this long, or else at Ctrl-C.")] = None,
    rpc: Annotated[str | None, Option(help="Read curves here, in place of TAILKEEPER_RPC_URL.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the totals as JSON.")] = False,
) -> None:
    """Save the live market as a tape, for `replay` and `demo --tape`."""
    from tailkeeper_cli.process import run_until_signalled
    from tailkeeper_cli.recording import record_market

    run_until_signalled(record_market(file, rpc, seconds, as_json=as_json))
