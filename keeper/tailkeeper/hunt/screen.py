"""The shortlist that every desk looks at, and each desk's bar."""

import heapq
from collections.abc import Container, Iterable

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
    best: list[tuple[int, int, Launch]] = []  # a heap, with the worst on top
    for place, launch in enumerate(launches):
        if not is_candidate(launch, now, ours):
            continue
        if len(best) < size:
            heapq.heappush(best, (judge.score(launch, now), -place, launch))
        elif judge.ceiling(launch) > best[0][0]:  # most launches never leave the curve's floor
            heapq.heappushpop(best, (judge.score(launch, now), -place, launch))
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
        for score, _, launch in sorted(best, reverse=True)
    ]
