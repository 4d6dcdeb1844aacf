"""What the launcher's commands share: their options, and a signed-in client."""

from collections.abc import Awaitable, Callable
from decimal import Decimal
from pathlib import Path
from re import fullmatch
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

from typer import Option

from tailkeeper_sdk.errors import BadInput

if TYPE_CHECKING:
    from tailkeeper_sdk.client.api import Client
    from tailkeeper_sdk.client.launching import Wallet

T = TypeVar("T")

LOCAL_KEEPER = "http://127.0.0.1:8000"
USUAL_KEYPAIR = Path("~/.config/solana/id.json")

To = Annotated[str, Option(metavar="URL", help="The keeper.")]
KeyFile = Annotated[Path, Option(help="Your wallet's key file. The key never leaves this machine.")]
UseDemoWallet = Annotated[bool, Option("--demo-wallet", help="Use the demo's funded wallet instead.")]
Archetype = Annotated[
    Literal["balanced", "degen", "jester", "analyst", "watchdog"], Option(help="Moves the desk's bar.")
]
Directive = Annotated[str, Option(help="What the desk's model is told to look for.")]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]


def signed_in(to: str, keypair: Path | None, work: Callable[["Client", "Wallet"], Awaitable[T]]) -> T:
    """Runs `work` with that key file's wallet, or for None with the demo's."""
    import asyncio

    from tailkeeper_sdk.client.api import Client
    from tailkeeper_sdk.client.launching import DemoWallet, KeyWallet, sign_in
    from tailkeeper_sdk.keys import read_keypair

    async def run() -> T:
        async with Client(to) as client:
            wallet = KeyWallet(read_keypair(keypair)) if keypair else await DemoWallet.of(client)
            await sign_in(client, wallet)
            return await work(client, wallet)

    return asyncio.run(run())


def scaled(typed: str, places: int, option: str, most: int) -> int:
    """A typed decimal as a whole number of its smallest units, with no rounding. `most` is in those too."""
    if not fullmatch(rf"[0-9]{{1,6}}\.?|[0-9]{{0,6}}\.[0-9]{{1,{places}}}", typed := typed.strip()):
        raise BadInput(f"{option} must be a number such as 0.5, with a point and at most {places} decimals")
    if (units := int(Decimal(typed).scaleb(places))) > most:
        raise BadInput(f"{option} is at most {most // 10**places:,}")
    return units


def printable(text: str) -> str:
    """A keeper's text must not drive the terminal."""
    return "".join(letter if letter.isprintable() or letter == "\n" else "?" for letter in text)


def report(to: str, mint: str, done: Literal["launched", "adopted", "closed"], *, as_json: bool) -> None:
    import json

    page = None if done == "closed" else f"{to.rstrip('/')}/coin/{mint}"
    words = f"{done.capitalize()} {mint}" + (f"\n{page}" if page else "")
    print(json.dumps({"result": done, "mint": mint, "page": page}) if as_json else printable(words))
