import asyncio

from tailkeeper.launching.visitors import MAX_WAITING, VisitorsRpc
from tailkeeper_sdk.rpc import RateLimited, Rpc
from tests.wire import node


async def test_a_crowd_of_visitors_does_not_queue_ahead_of_the_keeper():
    asked = []

    async def answer(method, _):
        asked.append(method)
        return {"result": 1}

    async with node(answer) as url, Rpc.at(url, rate=100) as rpc:
        visitors = VisitorsRpc(rpc)
        crowd = [visitors.call("visitor", shape=int) for _ in range(100)]
        replies = await asyncio.gather(*crowd, rpc.call("keeper", shape=int), return_exceptions=True)
    assert asked.index("keeper") < MAX_WAITING / 2
    assert sum(isinstance(reply, RateLimited) for reply in replies) == 100 - MAX_WAITING
