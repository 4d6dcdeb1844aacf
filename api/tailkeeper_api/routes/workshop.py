"""Submitting a script, following it, the admin's answer, and approved source."""

from starlette.exceptions import HTTPException
from starlette.requests import Request

from tailkeeper.store import submissions
from tailkeeper_api.guards import client_of
from tailkeeper_api.routing import Router
from tailkeeper_api.site import Site
from tailkeeper_sdk.replies.paging import Page
from tailkeeper_sdk.replies.workshop import (
    DemoChain,
    Dossier,
    Published,
    Rejection,
    Submission,
    Ticket,
    Upload,
)
from tailkeeper_sdk.source import MAX_BYTES

router = Router()
_FOR_THE_ADMIN = (403, 404, 409, 503)


@router.post("/workshop/submissions", max_body=4 * MAX_BYTES, errors=(409, 503))
async def submit(site: Site, request: Request, wallet: str, body: Upload) -> Submission:
    """Queues a source for its build and its reading. The signed-in wallet is its builder."""
    return await site.keeper.workshop.submit(body, wallet, client_of(request.scope))


@router.get("/workshop/submissions/{id}", errors=(404,))
async def submission(site: Site, request: Request) -> Submission:
    """Its status, its build's log, its reading, and the reasons for a rejection."""
    return await site.keeper.workshop.get(request.path_params["id"])


@router.get("/workshop/submissions", errors=(403, 503))
async def submission_list(site: Site, wallet: str) -> Page[Ticket]:
    """For the admin: open submissions first, and then the newest."""
    await site.keeper.workshop.require_admin(wallet)
    return Page(await site.keeper.database.read(submissions.tickets), None)


@router.get("/workshop/submissions/{id}/dossier", errors=_FOR_THE_ADMIN)
async def dossier(site: Site, request: Request, wallet: str) -> Dossier:
    """For the admin: the source, and the binary to deploy."""
    await site.keeper.workshop.require_admin(wallet)
    return await site.keeper.workshop.dossier(request.path_params["id"])


@router.post("/workshop/submissions/{id}/rejection", errors=_FOR_THE_ADMIN)
async def reject(site: Site, request: Request, wallet: str, body: Rejection) -> Submission:
    """For the admin: closes a submission, with reasons."""
    await site.keeper.workshop.require_admin(wallet)
    return await site.keeper.workshop.reject(request.path_params["id"], body.reasons)


@router.post("/workshop/submissions/{id}/approval", errors=_FOR_THE_ADMIN)
async def publish(site: Site, request: Request, wallet: str) -> Submission:
    """For the admin, after approving on chain: the keeper checks the approval, and publishes the script."""
    await site.keeper.workshop.require_admin(wallet)
    approved = await site.keeper.workshop.publish(request.path_params["id"])
    await site.launching.catalog.offers(fresh=True)
    return approved


@router.get("/agents/{id}/source", errors=(404,))
async def agent_source(site: Site, request: Request) -> Published:
    """The source of the approved script with that program id, which stays public if it is revoked."""
    script = request.path_params["id"]
    approved, files = await published(site, script)
    return Published(script, str(site.keeper.program), approved.name, approved.source_hash, files)


@router.get("/demo/chain", errors=(404,))
async def demo_chain(site: Site) -> DemoChain:
    """In the demo only: where its local chain is."""
    if site.demo is None:
        raise HTTPException(404, "this keeper is not a demo")
    return DemoChain(site.demo.rpc_url)


async def published(site: Site, script: str) -> tuple[Submission, dict[str, str]]:
    if found := await site.keeper.database.read(submissions.published, script):
        return found
    raise HTTPException(404, "this keeper has approved no script with that program id")
