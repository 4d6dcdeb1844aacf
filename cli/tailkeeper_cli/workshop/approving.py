"""What the admin signs on chain: a script's deployment and its approval, or a revocation."""

import hashlib
import sys

import typer
from rich.console import Console
from rich.progress import Progress
from solders.pubkey import Pubkey

from tailkeeper.companions.wording import percent, sol
from tailkeeper_cli.launcher import printable
from tailkeeper_cli.workshop import words
from tailkeeper_cli.workshop.admin import Admin, Chain
from tailkeeper_cli.workshop.submitting import is_id, route_of
from tailkeeper_sdk.approval import terms_for
from tailkeeper_sdk.companion import admin as instructions
from tailkeeper_sdk.companion.accounts import APPROVAL_BYTES, Terms
from tailkeeper_sdk.errors import BadData, BadInput
from tailkeeper_sdk.keys import address
from tailkeeper_sdk.loader import Cost, Deploy, require_funds
from tailkeeper_sdk.replies.workshop import Dossier, Submission
from tailkeeper_sdk.source import Source


async def approve(admin: Admin, *, id_: str, builder_bps: int, despite_faults: bool, yes: bool) -> Submission:
    """Each step first asks whether it is done, so running it again carries on."""
    route, client = route_of(id_), await admin.signed_in()
    dossier = await client.get(f"{route}/dossier", Dossier)
    async with admin.chain() as chain:
        if await chain.approval(address(dossier.script)) is None:
            binary = _binary_to_approve(dossier, despite_faults)
            deploy = Deploy(chain.rpc, chain.sender, admin.key, dossier.seed, binary)
            if (dossier.program, dossier.script) != (str(chain.program), str(deploy.program)):
                raise BadInput("it was built for another admin or program: reject it, and ask for it again")
            terms, cost = _terms(dossier, binary, builder_bps), await _cost(chain, deploy)
            print(printable(_offer(dossier, terms, cost)), file=sys.stderr)
            await require_funds(chain.rpc, admin.key.pubkey(), cost.total)
            if not yes:
                typer.confirm("Deploy and approve it?", abort=True, err=True)
            await _deploy_and_bind(admin, chain, deploy, terms)
    return await client.post(f"{route}/approval", Submission)


def _binary_to_approve(dossier: Dossier, despite_faults: bool) -> bytes:
    submission, reading = dossier.submission, dossier.submission.reading
    if submission.status != "ready" or not (reading and dossier.binary):
        raise BadInput(
            f"only a submission that is ready can be approved, and this one is {submission.status}"
        )
    if submission.kind == "pair":
        raise BadInput("a pair cannot be launched on pump.fun: its builder can submit the script alone")
    if reading.faults and not despite_faults:
        faults = "\n".join(printable(fault.message) for fault in reading.faults)
        raise BadInput(f"its reading found faults. Reject it, or pass --despite-faults.\n{faults}")
    if hashlib.sha256(dossier.binary).hexdigest() != reading.binary_hash:
        raise BadData("the keeper's binary is not the one that was read")
    return dossier.binary


def _terms(dossier: Dossier, binary: bytes, builder_bps: int) -> Terms:
    submission = dossier.submission
    source = Source.of(submission.name, dossier.files)
    if source.digest().hex() != submission.source_hash:
        raise BadData("the keeper's source does not have the submission's hash")
    builder = address(submission.builder)
    return terms_for(
        source.declarations, binary=binary, source=source.digest(), builder=builder, builder_bps=builder_bps
    )


async def _cost(chain: Chain, deploy: Deploy) -> Cost:
    rent, fees = await deploy.cost()
    fee = (await chain.sender.terms()).fee(1, instructions.APPROVE_COMPUTE_UNITS)
    return Cost(rent + await chain.rpc.rent(APPROVAL_BYTES), fees + fee)


def _offer(dossier: Dossier, terms: Terms, cost: Cost) -> str:
    return (
        f"{words.submission(dossier.submission)}\n\n"
        f"Its {terms.binary_len:,} bytes will be deployed for good, and its source published.\n"
        f"The builder will get {percent(terms.builder_bps)} of each bill, for good.\n"
        f"This costs {sol(cost.total)}: {sol(cost.rent)} of rent, which never comes back,"
        f" and about {sol(cost.fees)} of fees."
    )


async def _deploy_and_bind(admin: Admin, chain: Chain, deploy: Deploy, terms: Terms) -> None:
    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Deploying", total=None)
        await deploy.run(
            final=True, on_progress=lambda done, total: bar.update(task, completed=done, total=total)
        )
    binding = instructions.approve(
        chain.program, admin=admin.key.pubkey(), script=deploy.program, terms=terms
    )
    await chain.sender.run([binding], admin.key, units=instructions.APPROVE_COMPUTE_UNITS)


async def set_revoked(admin: Admin, *, named: str, revoked: bool) -> Pubkey:
    """Given a script's program id, it needs no keeper."""
    found = (await admin.client.get(route_of(named), Submission)).script if is_id(named) else named
    async with admin.chain() as chain:
        if not (found and (approval := await chain.approval(address(found)))):
            raise BadInput("that script has never been approved")
        if (approval.revoked_at is not None) != revoked:
            change = instructions.set_revoked(
                chain.program, admin=admin.key.pubkey(), script=approval.script, revoked=revoked
            )
            await chain.sender.run([change], admin.key)
    return approval.script
