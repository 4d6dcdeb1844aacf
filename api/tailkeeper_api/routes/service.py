"""The keeper as a whole."""

from typing import Any

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, ProcessCollector, generate_latest
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from tailkeeper.metrics import REGISTRY
from tailkeeper.store import coins, desk_reads
from tailkeeper_api.openapi import VERSION
from tailkeeper_api.routing import JSON, Router
from tailkeeper_api.site import Site
from tailkeeper_sdk.replies.service import Health, State

router = Router()
_DAY_S = 86_400


@router.get("/state")
async def state(site: Site) -> State:
    """What the keeper is doing, and how much."""
    keeper = site.keeper
    now = keeper.clock.now()
    return State(
        version=VERSION,
        time=now,
        source=site.source,
        program=str(keeper.program),
        trading=keeper.trading_mode,
        coins=await keeper.database.read(coins.count),
        desks=keeper.desks.count,
        calls_24h=await keeper.database.read(desk_reads.calls_since, now - _DAY_S),
        trades_24h=await keeper.trades_since(now - _DAY_S),
        market=keeper.market.summary(now),
    )


@router.get("/healthz", errors=(503,))
async def health(site: Site) -> Health:
    """200 while every loop makes progress, else 503 with the names of those that do not."""
    loops = site.keeper.loops.health()
    if stalled := [f"{loop.name} ({loop.idle_s} s)" for loop in loops if not loop.ok]:
        raise HTTPException(503, f"no progress in: {', '.join(stalled)}")
    return Health(loops)


@router.get("/metrics", media="text/plain")
async def metrics(site: Site) -> Response:
    """For Prometheus."""
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    gauges: list[tuple[str, str, float]] = [
        ("streams", "Open event streams", site.streams.open),
        ("streams_dropped", "Streams dropped for stalling since the start", site.streams.dropped),
        ("last_event", "The id of the latest event", site.hub.last),
    ]
    if member := site.keeper.member:
        gauges += [
            ("keepers", "Keepers that share the database", member.keepers),
            ("leases", "Leases that this keeper holds", len(member.holding)),
            ("leads", "1 on the keeper that has the market and the desks", site.keeper.leads),
        ]
    if site.keeper.leads:
        now = await state(site)
        gauges += [
            ("coins", "Adopted coins", now.coins),
            ("calls_24h", "Calls in the last day", now.calls_24h),
            ("trades_24h", "Trades of armed desks in the last day", now.trades_24h),
            ("prices_current", "1 while the market's prices come in", now.market.prices_current),
        ]
    for name, about, value in gauges:
        Gauge(f"tailkeeper_{name}", about, registry=registry).set(value)
    idle = Gauge("tailkeeper_loop_idle_seconds", "Since a loop made progress", ["loop"], registry=registry)
    for loop in site.keeper.loops.health():
        idle.labels(loop.name).set(loop.idle_s)
    return Response(generate_latest(registry) + generate_latest(REGISTRY), media_type=CONTENT_TYPE_LATEST)


@router.get("/openapi.json", reply=dict[str, Any])
async def openapi(request: Request) -> Response:
    """This document."""
    return Response(request.app.state.openapi(), media_type=JSON)
