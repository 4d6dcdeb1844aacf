from typing import Annotated

from typer import Argument, Option

from tailkeeper_cli import launcher


def retire(
    mint: Annotated[str, Argument(help="A coin that your wallet launched.")],
    rpc: Annotated[str, Option(metavar="URL", help="Any node. No keeper is needed.")],
    program: Annotated[
        str, Option(help="The companion program, as the coin's page and its records name it.")
    ],
    keypair: launcher.KeyFile = launcher.USUAL_KEYPAIR,
    as_json: launcher.AsJson = False,
) -> None:
    """End a companion after 7 days revoked or 90 idle, or close a launch whose coin was never created."""
    import asyncio

    import msgspec

    from tailkeeper.companions.wording import sol, tokens
    from tailkeeper.launching import retiring
    from tailkeeper_sdk.keys import address, read_keypair
    from tailkeeper_sdk.rpc import Rpc, Sender

    async def run() -> retiring.Ended:
        async with Rpc.at(rpc) as node:
            return await retiring.retire(
                node, Sender(node), address(program), address(mint), read_keypair(keypair)
            )

    ended = asyncio.run(run())
    words = f"{ended.result.capitalize()}: {sol(ended.lamports)} went to {ended.paid}"
    words += f", and {tokens(ended.burned)} burned." if ended.burned else "."
    print(msgspec.json.encode(ended).decode() if as_json else f"{words}\nTransaction {ended.signature}")
