"""What the desks read back: their open work after a restart, and the finished work that they learn from."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, insert, select

from tailkeeper.desks.follow import Track, result_of
from tailkeeper.desks.limits import PastCall
from tailkeeper.desks.patterns import Observation
from tailkeeper.store.desks import calls, decode_sighting, decode_track, desk_log, digests, encode, tracks
from tailkeeper_sdk.replies.desks import Origin, Skip
from tailkeeper_sdk.replies.record import Digest

_MISSES_SHOWN = 10


class Unfinished(NamedTuple):
    id: int
    mint: str
    origin: Origin
    track: Track
    desks: tuple[str, ...]


def unfinished(connection: Connection) -> list[Unfinished]:
    query = select(tracks).where(tracks.c.observed.in_([True, False]), tracks.c.done_at.is_(None))
    return [
        Unfinished(
            row.id,
            row.mint,
            row.origin,
            decode_track(row.state),
            tuple(connection.scalars(select(calls.c.desk).where(calls.c.track == row.id))),
        )
        for row in sorted(connection.execute(query).all(), key=lambda row: row.id)
    ]


def recent_calls(connection: Connection, since: float) -> list[tuple[str, PastCall]]:
    """Each with its desk, oldest first."""
    query = (
        select(calls.c.desk, calls.c.at, tracks.c.mint).join_from(calls, tracks).where(calls.c.at >= since)
    )
    return [(desk, PastCall(at, mint)) for desk, at, mint in connection.execute(query.order_by(calls.c.at))]


def followed(connection: Connection, mints: list[str]) -> set[str]:
    return set(connection.scalars(select(tracks.c.mint).where(tracks.c.mint.in_(mints))))


def observations(connection: Connection, since: float, before: float) -> Iterator[Observation]:
    """Those that finished in that time."""
    query = select(tracks.c.sighting, tracks.c.origin, tracks.c.first, tracks.c.state).where(
        tracks.c.observed.is_(True), tracks.c.done_at >= since, tracks.c.done_at < before
    )
    for sighting, origin, first, state in connection.execute(query):
        yield Observation(decode_sighting(sighting), origin, first, decode_track(state))


def biggest_misses(connection: Connection, since: float) -> list[Skip]:
    query = (
        select(tracks.c.sighting, tracks.c.origin, tracks.c.state)
        .where(tracks.c.missed_bps.is_not(None), func.coalesce(tracks.c.done_at, since) >= since)
        .order_by(tracks.c.missed_bps.desc())
        .limit(_MISSES_SHOWN)
    )
    return [
        Skip(decode_sighting(sighting), origin, result_of(decode_track(state)))
        for sighting, origin, state in connection.execute(query)
    ]


def last_digest_day(connection: Connection) -> int | None:
    day: int | None = connection.scalar(select(func.max(digests.c.day)))
    return day


def add_digest(connection: Connection, day: int, digest: Digest) -> None:
    connection.execute(insert(digests), {"day": day, "digest": encode(digest)})


def prune(connection: Connection, *, skips_before: float, lines_before: float) -> None:
    """Calls are kept much longer: see `old_calls`."""
    skips = tracks.c.origin.in_(["under_bar", "passed"])
    connection.execute(delete(tracks).where(skips, tracks.c.done_at < skips_before))
    # Lines are written in order, so finding the first to keep reads only those that go.
    kept = select(desk_log.c.id).where(desk_log.c.at >= lines_before).order_by(desk_log.c.id).limit(1)
    connection.execute(delete(desk_log).where(desk_log.c.id < kept.scalar_subquery()))
