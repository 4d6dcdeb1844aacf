from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from tailkeeper_cli import launcher
from tailkeeper_sdk.errors import BadInput


def launch(
    name: Annotated[str, Option(help="The coin's name.")] = "",
    ticker: Annotated[str, Option(help="1 to 10 letters or digits.")] = "",
    image: Annotated[Path | None, Option(exists=True, dir_okay=False, help="The keeper pins it.")] = None,
    description: Annotated[str, Option(help="Pinned with the image.")] = "",
    uri: Annotated[str, Option(help="Metadata that is ready, in place of those two.")] = "",
    first_buy: Annotated[str, Option(metavar="SOL", help="Bought as the coin is created.")] = "0",
    agent: Annotated[str | None, Option(help="An approved agent's name or script.")] = None,
    pot_percent: Annotated[
        str | None, Option(metavar="PERCENT", help="The agent's share of creator fees; else 50.")
    ] = None,
    pot_seed: Annotated[str, Option(metavar="SOL", help="Given to the agent's pot, for good.")] = "0",
    payee: Annotated[
        str | None, Option(help="Who gets the other fees: `me` or an address. Else the coin's agent wallet.")
    ] = None,
    archetype: launcher.Archetype = "balanced",
    directive: launcher.Directive = "",
    show: Annotated[bool, Option("--list", help="List the agents, and your unfinished launches.")] = False,
    finish: Annotated[str | None, Option(metavar="MINT", help="Finish a launch that stopped.")] = None,
    close: Annotated[str | None, Option(metavar="MINT", help="Close one, and get its rent back.")] = None,
    yes: Annotated[bool, Option("--yes", help="Finish without asking.")] = False,
    to: launcher.To = launcher.LOCAL_KEEPER,
    keypair: launcher.KeyFile = launcher.USUAL_KEYPAIR,
    demo_wallet: launcher.UseDemoWallet = False,
    as_json: launcher.AsJson = False,
) -> None:
    """Launch a coin through a keeper, with a desk and, if you pick one, an agent."""
    from tailkeeper_cli import launches
    from tailkeeper_sdk.replies.launches import MAX_LAMPORTS, NewCoin

    if [bool(name or ticker), show, bool(finish), bool(close)].count(True) != 1:
        raise BadInput("give --name and --ticker, or one of --list, --finish and --close")
    if pot_percent is not None and not agent:
        raise BadInput("--pot-percent needs --agent: only a coin with an agent has a pot")
    key = None if demo_wallet else keypair
    if show:
        if key == launcher.USUAL_KEYPAIR and not key.expanduser().exists():
            print(launches.agents_alone(to, as_json=as_json))
        else:
            print(launcher.signed_in(to, key, lambda client, _: launches.listing(client, as_json=as_json)))
        return
    if unfinished := finish or close:
        work = partial(launches.resume, mint=unfinished, closing=bool(close), confirmed=yes)
    else:
        coin = NewCoin(
            name=name,
            ticker=ticker,
            description=description,
            image=launches.read_image(image) if image else None,
            uri=uri,
            first_buy=launcher.scaled(first_buy, 9, "--first-buy", MAX_LAMPORTS),
            pot_bps=launcher.scaled((pot_percent or "50").removesuffix("%"), 2, "--pot-percent", 10_000),
            pot_seed=launcher.scaled(pot_seed, 9, "--pot-seed", MAX_LAMPORTS),
            archetype=archetype,
            directive=directive,
        )
        work = partial(launches.start, coin=coin, agent=agent, payee=payee)
    launcher.report(to, launcher.signed_in(to, key, work), "closed" if close else "launched", as_json=as_json)
