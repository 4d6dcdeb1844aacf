"""The shortlist that every desk looks at, and each desk's bar."""

import heapq
from collections.abc import Container, Iterable
from operator import itemgetter

from tailkeeper.hunt.score import Judge, clamp
from tailkeeper.market.launch import Launch
from tailkeeper_sdk.replies.coins import Archetype
from tailkeeper_sdk.replies.market import Sighting

AGE_S = (30, 20 * 60)
MAX_PROGRESS = 0.85
BAR_SHIFT: dict[Archetype, int] = {"balanced": 0, "degen": -8, "jester": -4, "analyst": 6, "watchdog": 10}


def bar_for(archetype: Archetype, min_score: int) -> int:
    return clamp(min_score + BAR_SHIFT[archetype])


def is_candidate(launch: Launch, now: float, ours: Container[str]) -> bool:
    return (
        launch.created_at is not None
        and AGE_S[0] <= now - launch.created_at <= AGE_S[1]
        and launch.is_fresh(now)
        and launch.sol_quoted is True
        and not launch.screened
        and launch.mint not in ours
        and (progress := launch.progress) is not None
        and progress < MAX_PROGRESS
    )


def shortlist(
    launches: Iterable[Launch], judge: Judge, now: float, ours: Container[str], size: int
) -> list[Sighting]:
    """The best candidates, best first. Among equals the earlier in `launches` comes first."""
    scored = ((judge.score(launch, now), launch) for launch in launches if is_candidate(launch, now, ours))
    return [
        Sighting(
            mint=launch.mint,
            ticker=launch.ticker,
            at=now,
            score=score,
            base=score,
            tags=judge.tags(launch, now),
            notes=(),
            cap=launch.market_cap or 0,
            progress=launch.progress or 0,
            mayhem=bool(launch.mayhem),
        )
        for score, launch in heapq.nlargest(size, scored, key=itemgetter(0))
    ]
