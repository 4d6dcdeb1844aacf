import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from tailkeeper_sdk.errors import BadInput

if TYPE_CHECKING:
    from solders.pubkey import Pubkey


def localnet(
    port: Annotated[
        int, Option(min=0, max=65_535, help="For RPC and websockets; 0 picks a free one.")
    ] = 8899,
    data: Annotated[Path | None, Option(help="Keep the chain in this folder, and carry on from it.")] = None,
    speed: Annotated[float, Option(min=0.01, max=10_000, help="Chain seconds in each real second.")] = 1,
    seed: Annotated[int, Option(help="Which simulated market to play.")] = 1,
    tape: Annotated[Path | None, Option(exists=True, help="Play this recorded market instead.")] = None,
    market: Annotated[bool, Option(help="Without it, only what clients send happens.")] = True,
    keep_slots: Annotated[
        int | None, Option(min=1, help="Forget history older than this many slots.")
    ] = None,
    blockhash_life: Annotated[float, Option(min=0.1, max=3600, help="In real seconds, at any speed.")] = 60,
    program: Annotated[
        list[str] | None, Option(metavar="ID=FILE", help="Place a compiled program, as final. Repeatable.")
    ] = None,
    exit_with_stdin: Annotated[
        bool, Option("--exit-with-stdin", help="Stop when standard input closes, as when a parent dies.")
    ] = False,
) -> None:
    """Run a local Solana chain with the real pump.fun programs and a market."""
    import uvloop

    from tailkeeper_sdk.localnet.bank import Program
    from tailkeeper_sdk.localnet.node import Options, run

    if tape and not market:
        raise BadInput("--tape is a market, so it cannot go with --no-market")
    if math.isnan(speed + blockhash_life):
        raise BadInput("--speed and --blockhash-life must be numbers")
    programs = {address: Program(binary) for address, binary in map(_read_program, program or ())}
    options = Options(
        port, data, speed, market, seed, tape, keep_slots, blockhash_life, programs, exit_with_stdin
    )
    uvloop.run(
        run(
            options,
            lambda at: print(f"RPC http://{at}  websocket ws://{at}  feed ws://{at}/feed", flush=True),
        )
    )


def _read_program(argument: str) -> tuple["Pubkey", bytes]:
    from solders.pubkey import Pubkey

    address, _, file = argument.partition("=")
    if not file:
        raise BadInput(f"--program takes ID=FILE, not {argument!r}")
    try:
        return Pubkey.from_string(address), Path(file).expanduser().read_bytes()
    except ValueError:
        raise BadInput(f"--program: {address!r} is not an address") from None
    except OSError as error:
        raise BadInput(f"--program: cannot read {file}: {error.strerror}") from None
