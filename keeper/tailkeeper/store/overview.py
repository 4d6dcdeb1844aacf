"""The approved agents and their track records, read across several tables."""

from sqlalchemy import JSON, BigInteger, Connection, Text, cast, func, literal_column, select

from tailkeeper.store.agents import Declared, agents
from tailkeeper.store.coins import coins
from tailkeeper.store.companions import companions
from tailkeeper.store.decisions import decisions
from tailkeeper_sdk.replies.agents import TrackRecord


def declared(connection: Connection) -> list[Declared]:
    return [Declared(*row[1:]) for row in connection.execute(select(agents).order_by(agents.c.id))]


def track_records(connection: Connection) -> dict[str, TrackRecord]:
    """By script. Each coin costs two look-ups, however long its log."""
    records = (
        select(func.max(decisions.c.index) + 1).where(decisions.c.mint == coins.c.mint).scalar_subquery()
    )
    standing = cast(companions.c.standing, Text().with_variant(JSON(), "postgresql"))
    steps = cast(standing.op("->>")(literal_column("'steps'")), BigInteger)
    query = (
        select(coins.c.script, func.count(), func.sum(records), func.sum(steps))
        .outerjoin_from(coins, companions, companions.c.mint == coins.c.mint)
        .where(coins.c.script.is_not(None))
        .group_by(coins.c.script)
    )
    return {
        script: TrackRecord(*(int(n or 0) for n in totals)) for script, *totals in connection.execute(query)
    }
