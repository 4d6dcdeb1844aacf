"""Forgets calls that were decided long ago. Each desk's totals are kept apart, and stay."""

from sqlalchemy import Connection, delete, select

from tailkeeper.store.desks import calls, tracks

_AT_ONCE = 200  # so that no trade waits long behind this write


def prune(connection: Connection, before: float) -> bool:
    """Whether any went, and so more may be left."""
    done = select(tracks.c.id).where(tracks.c.observed.in_([True, False]), tracks.c.done_at < before)
    # The last call stays, or SQLite would give its id again, and a trade is keyed by its call's id.
    last = select(calls.c.track).order_by(calls.c.id.desc()).limit(1)
    old = list(connection.scalars(done.where(tracks.c.id.not_in(last)).limit(_AT_ONCE)))
    connection.execute(delete(calls).where(calls.c.track.in_(old)))
    connection.execute(delete(tracks).where(tracks.c.id.in_(old)))
    return bool(old)
