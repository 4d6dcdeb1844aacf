"""A launch from a terminal. Progress goes to stderr, so that stdout holds only the result."""

import asyncio
import sys
from pathlib import Path

import msgspec
import typer
from msgspec.structs import replace

from tailkeeper.companions.wording import percent, sol
from tailkeeper_cli.launcher import printable
from tailkeeper_sdk.client.api import Client
from tailkeeper_sdk.client.launching import Wallet, is_as_asked, see_through
from tailkeeper_sdk.errors import BadData, BadInput, TailkeeperError
from tailkeeper_sdk.keys import address
from tailkeeper_sdk.replies.agents import Offer
from tailkeeper_sdk.replies.launches import MAX_IMAGE_BYTES, NewCoin, Plan, Progress, Unfinished


def read_image(path: Path) -> bytes:
    with path.open("rb") as file:
        image = file.read(MAX_IMAGE_BYTES + 1)
    if len(image) > MAX_IMAGE_BYTES:
        raise BadInput(f"--image: {path} is over {MAX_IMAGE_BYTES:,} bytes")
    return image


def agents_alone(to: str, *, as_json: bool) -> str:
    """For someone who has no wallet yet."""

    async def read() -> str:
        async with Client(to) as client:
            return _listed((await client.agents()).items, [], as_json=as_json)

    return asyncio.run(read())


async def listing(client: Client, *, as_json: bool) -> str:
    return _listed((await client.agents()).items, (await client.launches()).items, as_json=as_json)


def _listed(offers: list[Offer], unfinished: list[Unfinished], *, as_json: bool) -> str:
    if as_json:
        return msgspec.json.encode({"agents": offers, "unfinished": unfinished}).decode()
    lines = []
    for offer in offers:
        authority = offer.upgrade_authority or "Nobody"
        lines += [f"Agent {offer.name} ({offer.script})"]
        lines += [f"  {line}" for line in (*offer.reading, offer.worst_case)]
        lines += [f"  Decides here: {offer.model or 'no model, so it always holds'}."]
        lines += [f"  This keeper cannot give {fact}, so it always holds." for fact in offer.missing_facts]
        lines += [f"  {authority} can upgrade the companion program."]
    lines += [
        f"Unfinished ${each.plan.ticker} {each.plan.mint}: {', '.join(each.left)} to do"
        for each in unfinished
    ]
    return printable("\n".join(lines) or "No agent is approved, and no launch is unfinished.")


async def start(
    client: Client, wallet: Wallet, coin: NewCoin, *, agent: str | None, payee: str | None
) -> str:
    if payee:
        coin = replace(coin, payee=wallet.address if payee == "me" else str(address(payee)))
    if agent:
        coin = replace(coin, script=await _script_of(client, agent))
    progress = await client.post("/tokens", Progress, coin)
    if progress.sign is None or not is_as_asked(progress.sign.plan, coin):
        raise BadData("the keeper planned another launch than the one asked for, so nothing was signed")
    _say(_in_words(progress.sign.plan))
    return await _land(client, wallet, progress)


async def resume(client: Client, wallet: Wallet, mint: str, *, closing: bool, confirmed: bool) -> str:
    progress = await client.post(f"/launches/{address(mint)}/{'close' if closing else 'finish'}", Progress)
    if progress.sign and closing and progress.sign.step != "close":
        raise BadData("the keeper offered to go on with the launch, so nothing was signed")
    # This time the amounts are the keeper's word.
    if progress.sign and not (closing or confirmed):
        typer.confirm(f"{_in_words(progress.sign.plan)}\nGo on?", abort=True, err=True)
    return await _land(client, wallet, progress)


async def _script_of(client: Client, agent: str) -> str:
    offers = (await client.agents()).items
    found = [offer.script for offer in offers if agent in (offer.name, offer.script)]
    if len(found) != 1:
        choices = ", ".join(f"{offer.name} ({offer.script})" for offer in offers) or "none"
        raise BadInput(printable(f"--agent must name one approved agent. This keeper has: {choices}"))
    return found[0]


async def _land(client: Client, wallet: Wallet, progress: Progress) -> str:
    try:
        async for step in see_through(client, wallet, progress):
            _say(f"{step}: landed")
    except (TailkeeperError, asyncio.CancelledError):
        _say(f"Carry on with `tailkeeper launch --finish {progress.mint}`, or give up with --close.")
        raise
    return progress.mint


def _in_words(plan: Plan) -> str:
    lines = [
        f"${plan.ticker} ({plan.name}), mint {plan.mint}",
        f"First buy {sol(plan.first_buy)}; payee {plan.payee}",
    ]
    if plan.script:
        lines.append(
            f"Agent {plan.script}: {percent(plan.pot_bps)} of fees, and a seed of {sol(plan.pot_seed)}"
        )
    return printable("\n".join(lines))


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr)
