"""One desk over a tape, with the live jobs, an empty record and no model."""

import math
from collections.abc import Callable

from tailkeeper.desks.service import LOOKS, Desks
from tailkeeper.market.player import TapePlayer
from tailkeeper.replay.base_rate import BaseRate
from tailkeeper.replay.clock import Schedule, clock_for
from tailkeeper.replay.options import Options
from tailkeeper.replay.summary import Setup, Summary, summarise
from tailkeeper.store import coins, events
from tailkeeper.store.database import Database
from tailkeeper.store.desk_history import observations
from tailkeeper_sdk.replies.coins import Archetype, Coin
from tailkeeper_sdk.tape import Tape

_CHORES_S = 600


async def replay(
    tape: Tape,
    options: Options,
    archetype: Archetype = "balanced",
    on_progress: Callable[[float], None] = lambda _: None,
) -> Summary:
    """When the tape ends, each last price stands until the calls that are still open have closed."""
    settings, clock = options.desk, clock_for(tape.start)
    base = BaseRate(settings.follow_rules)
    player = TapePlayer(base.tap(tape), options.market, clock)
    with Database.in_memory() as database:

        async def see_candidates() -> None:
            base.look(player.market.young(), clock.now())

        async def chores() -> None:
            await database.write(events.prune, 0)  # nobody is listening
            on_progress(tape.progress(clock.now()))

        await database.write(coins.add, Coin("replay", "Replay", "REPLAY", "", clock.now(), archetype))
        desks = Desks(database, player.market, clock, settings, alone=True)
        await desks.restore()
        jobs = [
            *desks.jobs(),
            ("base", settings.hunt_interval, see_candidates),
            ("chores", _CHORES_S, chores),
        ]
        schedule = Schedule(clock, jobs, player.advance)
        await schedule.run_until(tape.end)
        schedule.drop(LOOKS, "base")
        while desks.following:
            await schedule.run_until(clock.now() + _CHORES_S)
        setup = Setup(
            start=tape.start,
            end=tape.end,
            archetype=archetype,
            settings=options.changed(),
            launches=player.market.counts["launches"],
            skipped=dict(sorted(tape.skipped.items())),
            candidates=base.candidates,
            candidate_hits=base.hits,
        )
        return await database.read(lambda connection: summarise(observations(connection, 0, math.inf), setup))
