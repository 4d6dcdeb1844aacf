from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from tailkeeper_cli import launcher


def submit(
    folder: Annotated[Path, Argument(metavar="DIR", help="The project. A pair has its hook in DIR/hook.")],
    to: launcher.To = launcher.LOCAL_KEEPER,
    keypair: launcher.KeyFile = launcher.USUAL_KEYPAIR,
    demo_wallet: launcher.UseDemoWallet = False,
    wait: Annotated[bool, Option(help="Stay for the build and the reading.")] = True,
    as_json: launcher.AsJson = False,
) -> None:
    """Send a script to a keeper's Workshop. Your wallet is its builder. Exit 1: no build, or a fault."""
    from functools import partial

    from tailkeeper.building.project import Project
    from tailkeeper_cli.workshop import submitting, words

    work = partial(submitting.submit, source=Project.read(folder).source, wait=wait)
    submission = launcher.signed_in(to, None if demo_wallet else keypair, work)
    words.say(submission, words.submission(submission), as_json=as_json)
    refused = submission.status in ("failed", "rejected") or (
        submission.reading and submission.reading.faults
    )
    raise Exit(1 if refused else 0)
