from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from tailkeeper_cli.folders import Offline
from tailkeeper_cli.launcher import AsJson, scaled

if TYPE_CHECKING:
    from tailkeeper_cli.workshop.admin import Admin

workshop = Typer(no_args_is_help=True, help="Read builders' submissions, and approve, reject or revoke them.")

Id = Annotated[str, Argument(metavar="ID", help="The submission.")]
To = Annotated[str | None, Option(metavar="URL", help="The keeper. By default, where its settings put it.")]
Data = Annotated[
    Path | None, Option(envvar="TAILKEEPER_DATA", help="The keeper's data folder, for its settings.")
]
KeyFile = Annotated[Path | None, Option(help="The admin's key file, if it is not in the offline folder.")]
Demo = Annotated[bool, Option("--demo", help="Be the admin of `tailkeeper demo`.")]


@workshop.command("list")
def list_submissions(
    to: To = None,
    data: Data = None,
    offline: Offline = None,
    keypair: KeyFile = None,
    demo: Demo = False,
    as_json: AsJson = False,
) -> None:
    """List submissions: the open ones first, and then the newest."""
    from tailkeeper_cli.workshop import words
    from tailkeeper_cli.workshop.admin import as_admin
    from tailkeeper_cli.workshop.submitting import ROUTE
    from tailkeeper_sdk.replies.paging import Page
    from tailkeeper_sdk.replies.workshop import Ticket

    async def work(admin: "Admin") -> Page[Ticket]:
        return await (await admin.signed_in()).get(ROUTE, Page[Ticket])

    page = as_admin(work, to, data, offline, keypair, demo)
    words.say(page, words.tickets(page.items), as_json=as_json)


@workshop.command()
def show(
    id_: Id,
    to: To = None,
    data: Data = None,
    offline: Offline = None,
    keypair: KeyFile = None,
    demo: Demo = False,
    as_json: AsJson = False,
) -> None:
    """Print a submission's source, its build's log and its reading."""
    from tailkeeper_cli.workshop import words
    from tailkeeper_cli.workshop.admin import as_admin
    from tailkeeper_cli.workshop.submitting import route_of
    from tailkeeper_sdk.replies.workshop import Dossier

    async def work(admin: "Admin") -> Dossier:
        return await (await admin.signed_in()).get(f"{route_of(id_)}/dossier", Dossier)

    dossier = as_admin(work, to, data, offline, keypair, demo)
    words.say(
        {"submission": dossier.submission, "files": dossier.files}, words.dossier(dossier), as_json=as_json
    )


@workshop.command()
def approve(
    id_: Id,
    builder_percent: Annotated[
        str, Option(metavar="PERCENT", help="The builder's share of each bill.")
    ] = "10",
    despite_faults: Annotated[bool, Option("--despite-faults", help="Overrule the reading.")] = False,
    yes: Annotated[bool, Option("--yes", help="State the cost, and go on without asking.")] = False,
    to: To = None,
    data: Data = None,
    offline: Offline = None,
    keypair: KeyFile = None,
    demo: Demo = False,
    as_json: AsJson = False,
) -> None:
    """Deploy the Workshop's binary for good, and bind its hashes on chain. Run it again to resume."""
    from tailkeeper_cli.workshop import approving, words
    from tailkeeper_cli.workshop.admin import as_admin
    from tailkeeper_sdk.pump.maths import BPS

    builder_bps = scaled(builder_percent.removesuffix("%"), 2, "--builder-percent", BPS)
    work = partial(
        approving.approve, id_=id_, builder_bps=builder_bps, despite_faults=despite_faults, yes=yes
    )
    approved = as_admin(work, to, data, offline, keypair, demo)
    words.say(approved, f"Approved {approved.name} as {approved.script}", as_json=as_json)


@workshop.command()
def reject(
    id_: Id,
    reasons: Annotated[str, Argument(help="What the builder will read.")],
    to: To = None,
    data: Data = None,
    offline: Offline = None,
    keypair: KeyFile = None,
    demo: Demo = False,
    as_json: AsJson = False,
) -> None:
    """Close a submission, with reasons."""
    from tailkeeper_cli.workshop import words
    from tailkeeper_cli.workshop.admin import as_admin
    from tailkeeper_cli.workshop.submitting import route_of
    from tailkeeper_sdk.replies.workshop import Rejection, Submission

    async def work(admin: "Admin") -> Submission:
        client = await admin.signed_in()
        return await client.post(f"{route_of(id_)}/rejection", Submission, Rejection(reasons))

    rejected = as_admin(work, to, data, offline, keypair, demo)
    words.say(rejected, f"Rejected {rejected.name}", as_json=as_json)


@workshop.command()
def revoke(
    script: Annotated[str, Argument(help="Its program id, which needs no keeper, or its submission's id.")],
    undo: Annotated[bool, Option("--undo", help="Let it step again.")] = False,
    to: To = None,
    data: Data = None,
    offline: Offline = None,
    keypair: KeyFile = None,
    demo: Demo = False,
    as_json: AsJson = False,
) -> None:
    """Stop every step of an approved script. After 7 days, its launchers may retire their companions."""
    from tailkeeper_cli.workshop import approving, words
    from tailkeeper_cli.workshop.admin import as_admin

    work = partial(approving.set_revoked, named=script, revoked=not undo)
    program = str(as_admin(work, to, data, offline, keypair, demo))
    done = f"{'Restored' if undo else 'Revoked'} {program}"
    words.say({"script": program, "revoked": not undo}, done, as_json=as_json)
