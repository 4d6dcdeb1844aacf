from typing import Annotated

from typer import Argument

from tailkeeper_cli import launcher


def adopt(
    mint: Annotated[str, Argument(help="A pump.fun coin that your wallet created.")],
    archetype: launcher.Archetype = "balanced",
    directive: launcher.Directive = "",
    to: launcher.To = launcher.LOCAL_KEEPER,
    keypair: launcher.KeyFile = launcher.USUAL_KEYPAIR,
    demo_wallet: launcher.UseDemoWallet = False,
    as_json: launcher.AsJson = False,
) -> None:
    """Give a coin that already exists a desk. It sends no transaction, and the coin keeps its fees."""
    from tailkeeper_sdk.keys import address
    from tailkeeper_sdk.replies.launches import ExistingCoin, Progress

    coin = ExistingCoin(mint=str(address(mint)), archetype=archetype, directive=directive)
    launcher.signed_in(
        to, None if demo_wallet else keypair, lambda client, _: client.post("/tokens", Progress, coin)
    )
    launcher.report(to, coin.mint, "adopted", as_json=as_json)
