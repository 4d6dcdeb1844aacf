import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tailkeeper_sdk.rpc import Account, NodeBehind, Unreachable
from tailkeeper_sdk.rpc.gathering import MAX_ACCOUNTS, Gatherer
from tailkeeper_sdk.rpc.replies import Accounts

SLOT = 50


class Node:
    """Each account's balance is its address."""

    def __init__(self):
        self.calls, self.down = [], False

    async def __call__(self, addresses, *, min_slot):
        self.calls.append(addresses)
        await asyncio.sleep(0)
        if self.down:
            raise Unreachable("down")
        if min_slot > SLOT:
            raise NodeBehind("behind")
        return Accounts(SLOT, [Account(int(address), "", (b"", "base64")) for address in addresses])


@given(st.lists(st.lists(st.integers(0, 400), min_size=1, max_size=MAX_ACCOUNTS), max_size=30))
def test_each_read_gets_its_own_accounts_from_one_call(reads):
    node, wanted = Node(), [list(map(str, read)) for read in reads]

    async def read_all():
        gatherer = Gatherer(node)
        return await asyncio.gather(*(gatherer.read(read, min_slot=0) for read in wanted))

    assert [[each.lamports for each in found.accounts] for found in asyncio.run(read_all())] == reads
    assert all(len(set(call)) == len(call) <= MAX_ACCOUNTS for call in node.calls)
    assert all(any(set(read) <= set(call) for call in node.calls) for read in wanted)


async def test_reads_that_wait_together_fill_their_calls():
    gatherer = Gatherer(node := Node())
    await asyncio.gather(*(gatherer.read(["0", str(own)], min_slot=0) for own in range(1, 991)))
    assert len(node.calls) == 10


async def test_a_reader_that_is_ahead_of_the_node_fails_alone():
    gatherer = Gatherer(Node())
    reads = (gatherer.read(["1"], min_slot=slot) for slot in (SLOT, SLOT + 1))
    level, ahead = await asyncio.gather(*reads, return_exceptions=True)
    assert level.slot == SLOT
    assert isinstance(ahead, NodeBehind)


async def test_a_failed_call_and_a_cancelled_reader_leave_later_reads_alone():
    gatherer = Gatherer(node := Node())
    node.down = True
    with pytest.raises(Unreachable):
        await gatherer.read(["1"], min_slot=0)
    node.down = False
    gone, staying = (asyncio.create_task(gatherer.read([own], min_slot=0)) for own in "12")
    await asyncio.sleep(0)
    gone.cancel()
    assert (await staying).accounts[0].lamports == 2
