"""What the pages ask of the desks' tables. Each query reads one page's worth of rows, by an index."""

import msgspec
from sqlalchemy import BigInteger, Connection, func, literal, select

from tailkeeper.desks.follow import result_of
from tailkeeper.store.coins import coins
from tailkeeper.store.desks import (
    AnyRow,
    calls,
    decode_sighting,
    decode_track,
    desk_log,
    desks,
    digests,
    tally_of,
    tracks,
)
from tailkeeper.store.paging import page
from tailkeeper_sdk.pump.maths import BPS
from tailkeeper_sdk.replies.desks import Best, Call, Line, Standing
from tailkeeper_sdk.replies.paging import Page
from tailkeeper_sdk.replies.record import Digest

_CALLS = (
    select(calls, coins.c.ticker, tracks.c.origin, tracks.c.sighting, tracks.c.state)
    .join_from(calls, tracks)
    .join(coins, coins.c.mint == calls.c.desk)
)
_STANDINGS = select(desks, coins.c.ticker, coins.c.archetype).join_from(desks, coins)
_RANK = desks.c.standing.desc(), desks.c.calls.desc(), desks.c.mint.desc()


def standing(connection: Connection, mint: str) -> Standing | None:
    row = connection.execute(_STANDINGS.where(desks.c.mint == mint)).first()
    return _standing(row) if row else None


def standings(connection: Connection, mints: list[str]) -> dict[str, Standing]:
    return {row.mint: _standing(row) for row in connection.execute(_STANDINGS.where(desks.c.mint.in_(mints)))}


def leaderboard(connection: Connection, *, cursor: int | None = None, limit: int = 50) -> Page[Standing]:
    """The cursor is a place on the board."""
    place = cursor or 0
    # The places before it are skipped in the index alone.
    mints = select(desks.c.mint).order_by(*_RANK).offset(literal(place, BigInteger)).limit(limit + 1)
    rows = connection.execute(
        _STANDINGS.where(desks.c.mint.in_(mints.correlate(None))).order_by(*_RANK)
    ).all()
    return Page([_standing(row) for row in rows[:limit]], str(place + limit) if len(rows) > limit else None)


def latest_calls(
    connection: Connection, desk: str | None = None, *, cursor: int | None = None, limit: int = 50
) -> Page[Call]:
    query = _CALLS if desk is None else _CALLS.where(calls.c.desk == desk)
    return page(connection, query, calls.c.id, _call, cursor=cursor, limit=limit)


def calls_on(connection: Connection, track: int) -> list[Call]:
    rows = connection.execute(_CALLS.where(calls.c.track == track).order_by(calls.c.id)).all()
    if not rows:
        return []
    shared = _call(rows[0])
    return [_call(row, shared) for row in rows]


def calls_since(connection: Connection, at: float) -> int:
    """Calls are numbered in order and never deleted, so two ids give the count."""
    first = connection.scalar(select(calls.c.id).where(calls.c.at >= at).order_by(calls.c.at).limit(1))
    return 0 if first is None else connection.execute(select(func.max(calls.c.id))).scalar_one() - first + 1


def log(connection: Connection, desk: str, *, cursor: int | None = None, limit: int = 50) -> Page[Line]:
    query = select(desk_log).where(desk_log.c.desk == desk)
    return page(connection, query, desk_log.c.id, lambda row: Line(*row[1:]), cursor=cursor, limit=limit)


def latest_digests(connection: Connection, *, cursor: int | None = None, limit: int = 7) -> Page[Digest]:
    def digest(row: AnyRow) -> Digest:
        return msgspec.json.decode(row.digest, type=Digest)

    return page(connection, select(digests), digests.c.day, digest, cursor=cursor, limit=limit)


def _call(row: AnyRow, sibling: Call | None = None) -> Call:
    """A `sibling` on the same track saves decoding it again."""
    id_, desk, _, _, why, model, think_s, trade_id, unbought, ticker, origin, sighting, state = row
    launch = sibling.launch if sibling else decode_sighting(sighting)
    result = sibling.result if sibling else result_of(decode_track(state))
    return Call(id_, desk, ticker, launch, origin, model, think_s, why, result, trade_id, unbought)


def _standing(row: AnyRow) -> Standing:
    tally = tally_of(row)
    return Standing(
        mint=row.mint,
        ticker=row.ticker,
        archetype=row.archetype,
        mode=row.mode,
        calls=row.calls,
        open=row.calls - tally.closed - tally.voids,
        void=tally.voids,
        rate=tally.rate(),
        average_peak=round(tally.peak_sum / tally.closed / BPS, 4) if tally.closed else None,
        best=Best(row.best_mint, row.best_ticker, row.best_bps / BPS) if row.best_mint else None,
    )
