"""What the desks write. A change, its totals, its log lines and its events share one transaction."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import structs
from sqlalchemy import Connection, bindparam, func, insert, select, update

from tailkeeper.desks import wording
from tailkeeper.desks.follow import Track
from tailkeeper.desks.patterns import THINKERS
from tailkeeper.desks.rates import Tally, wilson
from tailkeeper.store import desk_reads, events
from tailkeeper.store.desks import calls, desk_log, desks, encode, tally_of, tracks
from tailkeeper_sdk.replies.desks import Call, Line, Origin
from tailkeeper_sdk.replies.market import Sighting

_SAVE_TRACK = update(tracks).where(tracks.c.id == bindparam("track"))
_SAVE_DESK = update(desks).where(desks.c.mint == bindparam("desk"))


class Caller(NamedTuple):
    desk: str
    why: str
    model: str | None = None
    think_s: float | None = None


class Opening(NamedTuple):
    """A new track, with the desks that call it: none for a skip."""

    sighting: Sighting
    origin: Origin
    track: Track
    callers: Sequence[Caller] = ()


class Move(NamedTuple):
    id: int
    origin: Origin
    before: Track
    after: Track


def open_desks(connection: Connection, mints: Sequence[str], now: float) -> None:
    """Opens those that are new, and has each say that it is hunting."""
    known = set(connection.scalars(select(desks.c.mint)))
    if new := [{"mint": mint} for mint in mints if mint not in known]:
        connection.execute(insert(desks), new)
    say(connection, [Line(mint, now, "hunting", wording.HUNTING) for mint in mints])


def say(connection: Connection, lines: Sequence[Line]) -> None:
    if lines:
        connection.execute(insert(desk_log), [structs.asdict(line) for line in lines])
        events.publish_all(connection, "desk", lines[-1].at, [(line.desk, line) for line in lines])


def place(
    connection: Connection, lines: Sequence[Line], openings: Sequence[Opening]
) -> list[tuple[int, list[Call]]]:
    """Writes one round of looks. For each opening it returns the track's id and the calls on it."""
    say(connection, lines)
    return [_open(connection, opening) for opening in openings]


def move(connection: Connection, moves: Sequence[Move], now: float) -> None:
    rows = [
        {
            "track": id_,
            "state": encode(track),
            "missed_bps": track.peak_bps if origin not in THINKERS and track.hit_at is not None else None,
            "done_at": now if track.done else None,
        }
        for id_, origin, _, track in moves
    ]
    connection.execute(_SAVE_TRACK, rows)
    for each in moves:
        if each.origin in THINKERS and each.after.milestones != each.before.milestones:
            _announce(connection, each, now)


def _open(connection: Connection, opening: Opening) -> tuple[int, list[Call]]:
    sighting, origin, track, callers = opening
    earlier = set(connection.scalars(select(tracks.c.origin).where(tracks.c.mint == sighting.mint)))
    first = not any((other in THINKERS) == (origin in THINKERS) for other in earlier)
    row = {
        "mint": sighting.mint,
        "origin": origin,
        "first": first,
        "observed": origin not in earlier if callers else first,
        "sighting": encode(sighting),
        "state": encode(track),
    }
    id_: int = connection.execute(insert(tracks).returning(tracks.c.id), row).scalar_one()
    if not callers:
        return id_, []
    # Numbered here, because calls are counted by their ids, and PostgreSQL's sequences skip some.
    numbered = enumerate(callers, (connection.scalar(select(func.max(calls.c.id))) or 0) + 1)
    connection.execute(
        insert(calls), [{**each._asdict(), "id": n, "track": id_, "at": sighting.at} for n, each in numbered]
    )
    connection.execute(_SAVE_DESK.values(calls=desks.c.calls + 1), [{"desk": each.desk} for each in callers])
    made = desk_reads.calls_on(connection, id_)
    say(connection, [wording.called(call) for call in made])
    _publish(connection, made, sighting.at)
    return id_, made


def _announce(connection: Connection, change: Move, now: float) -> None:
    _, _, before, after = change
    made = desk_reads.calls_on(connection, change.id)
    _add_to_records(connection, change, made[0].launch)
    if before.hit_at != after.hit_at:
        say(connection, [wording.hit(call, now) for call in made])
    if before.outcome != after.outcome:
        say(connection, [wording.closed(call, now) for call in made])
    _publish(connection, made, now)


def _add_to_records(connection: Connection, change: Move, launch: Sighting) -> None:
    gained, peak = Tally.of(change.after).plus(Tally.of(change.before), -1), change.after.peak_bps
    rows = []
    for row in connection.execute(select(desks).join(calls).where(calls.c.track == change.id)):
        tally = tally_of(row).plus(gained)
        best = (row.best_mint, row.best_ticker, row.best_bps)
        if peak > (row.best_bps or 0):
            best = (launch.mint, launch.ticker, peak)
        rows.append(
            {
                "desk": row.mint,
                **tally._asdict(),
                **dict(zip(("best_mint", "best_ticker", "best_bps"), best, strict=True)),
                "standing": wilson(tally.hits, tally.decided)[0] if tally.decided else 0,
            }
        )
    connection.execute(_SAVE_DESK, rows)


def _publish(connection: Connection, made: Sequence[Call], at: float) -> None:
    events.publish_all(connection, "call", at, [(call.desk, call) for call in made])
