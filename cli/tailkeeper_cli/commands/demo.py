import math
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Option

from tailkeeper_sdk.errors import BadInput


def demo(
    port: Annotated[
        int, Option(min=0, max=65_534, help="For the pages. The chain's RPC is on the next; 0 picks both.")
    ] = 8000,
    speed: Annotated[float, Option(min=0.1, max=200, help="Chain seconds in each real second.")] = 1,
    seconds: Annotated[float | None, Option(min=0, help="Stop after this many real seconds.")] = None,
    seed: Annotated[int, Option(help="Which simulated market to play.")] = 1,
    tape: Annotated[Path | None, Option(exists=True, help="Play this recorded market instead.")] = None,
    data: Annotated[
        Path | None, Option(file_okay=False, help="Keep everything here, and carry on from it.")
    ] = None,
) -> None:
    """Run the whole product on a local chain, with no key or account."""
    from tailkeeper.operations.folder import Folder
    from tailkeeper_cli.demo.chain import local_chain
    from tailkeeper_cli.process import run_until_signalled, start_logging

    async def run(folder: Path) -> None:
        flags = ["--port", port and port + 1, "--data", folder / "chain", "--speed", speed, "--seed", seed]
        async with local_chain(*flags, *(["--tape", tape] if tape else [])) as chain:
            # Imported here, so that the chain starts meanwhile on another core.
            from tailkeeper_cli.demo.show import show

            await show(chain, folder, port=port, speed=speed, source="tape" if tape else "simulated")

    if math.isnan(speed + (seconds or 0)):
        raise BadInput("--speed and --seconds must be numbers")
    if data and Folder(data).keys.exists():
        raise BadInput(f"--data: {data} is a real keeper's folder, and the demo needs one of its own")
    start_logging()
    with ExitStack() as stack:
        folder = data or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tailkeeper-")))
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise BadInput(f"--data: {folder} cannot be made: {error.strerror}") from None
        run_until_signalled(run(folder), seconds=seconds)
