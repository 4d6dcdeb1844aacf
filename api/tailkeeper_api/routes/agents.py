"""Approved agents, and each companion's decisions."""

from collections.abc import AsyncIterator
from itertools import count

from sqlalchemy import Connection
from starlette.exceptions import HTTPException
from starlette.responses import Response, StreamingResponse

from tailkeeper.store import agents, companions, decisions
from tailkeeper_api.routing import Paging, Router
from tailkeeper_api.site import Site
from tailkeeper_sdk.decisions.record import Entry, Status
from tailkeeper_sdk.replies.agents import AgentView, Offer
from tailkeeper_sdk.replies.coins import Coin
from tailkeeper_sdk.replies.paging import Page

router = Router()
_JOURNAL_SHOWN = 30
_LINES_A_READ = 500
_JSON_LINES = "application/x-ndjson"


class WhichDecisions(Paging):
    status: Status | None = None


@router.get("/agents", errors=(503,))
async def approved_agents(site: Site) -> Page[Offer]:
    """The agents that a coin can be launched with."""
    return Page(await site.launching.catalog.offers(), None)


@router.get("/tokens/{mint}/agent")
async def agent(site: Site, coin: Coin) -> AgentView:
    """A coin's agent: its declaration, its pot and caps, and its journal."""
    if view := await agent_view(site, coin):
        return view
    raise HTTPException(404, "this coin has a desk only, and no agent")


@router.get("/tokens/{mint}/decisions")
async def decision_page(site: Site, coin: Coin, query: WhichDecisions) -> Page[Entry]:
    """The decision log, newest first, holds included. `status` keeps only actions that ended that way."""
    return await site.keeper.archive.newest(
        coin.mint, status=query.status, cursor=query.cursor, limit=query.limit
    )


@router.get("/tokens/{mint}/decisions.jsonl", media=_JSON_LINES)
async def decision_log(site: Site, coin: Coin) -> Response:
    """The whole log from record 0, one entry a line: what `tailkeeper verify` reads."""

    async def chunks() -> AsyncIterator[bytes]:
        for start in count(0, _LINES_A_READ):
            yield (lines := await site.keeper.archive.lines(coin.mint, start, _LINES_A_READ))
            # Reading on after a short page would skip the records written since.
            if lines.count(b"\n") < _LINES_A_READ:
                return

    return StreamingResponse(chunks(), media_type=_JSON_LINES)


async def agent_view(site: Site, coin: Coin) -> AgentView | None:
    def read(connection: Connection, script: str) -> AgentView:
        declared = agents.get(connection, script)
        return AgentView(
            script,
            declared.name if declared else script,
            declared.agent if declared else None,
            companions.standing(connection, coin.mint),
            decisions.newest(connection, coin.mint, status="spent", limit=_JOURNAL_SHOWN).items,
        )

    return await site.keeper.database.read(read, coin.script) if coin.script else None
