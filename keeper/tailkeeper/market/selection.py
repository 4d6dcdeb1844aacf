"""Which curves one poll reads."""

import math
from collections.abc import Sequence

from tailkeeper.market.launch import GAP_S, Launch
from tailkeeper_sdk.rpc.gathering import MAX_ACCOUNTS

NEWEST_SHARE = 0.70
MOVERS_SHARE = 0.25
LEAST_ROOM = 50


def choose(held: Sequence[Launch], others: Sequence[Launch], now: float) -> list[Launch]:
    """All that is held, then the newest coins, the older movers, and those unread for longest.

    `others` is newest first. They share what the held coins leave of one call, so that a poll stays
    one call until over 50 coins are held. The last few places go round, to find a coin that wakes up.
    """
    calls = math.ceil((len(held) + LEAST_ROOM) / MAX_ACCOUNTS)
    room = min(MAX_ACCOUNTS, calls * MAX_ACCOUNTS - len(held))
    if len(others) <= room:
        return [*held, *others]
    newest = int(room * NEWEST_SHARE)
    older = others[newest:]
    movers = [launch for launch in older if (launch.moved_at or 0) >= now - GAP_S]
    movers.sort(key=lambda launch: launch.market_cap or 0, reverse=True)
    del movers[int(room * MOVERS_SHARE) :]
    taken = set(movers)
    rest = [launch for launch in older if launch not in taken]
    rest.sort(key=lambda launch: launch.read_at or 0)
    return [*held, *others[:newest], *movers, *rest[: room - newest - len(movers)]]
