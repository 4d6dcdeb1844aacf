"""Bugs to plant, which show that the invariants can fail. Each comes with the one that must catch it."""

from contextlib import suppress
from unittest.mock import patch

from tailkeeper.companions.log import DecisionLog
from tailkeeper.store.leases import Lease
from tailkeeper_sdk.rpc import RpcError

_append = DecisionLog.append


async def _send_then_append(log, entry, **options):
    if decide := options.get("decide"):
        with suppress(RpcError):
            await log._context.rpc.send(decide.signed.raw)
    await _append(log, entry, **options)


def _seq_from_the_chain_alone(log, snapshot):
    return snapshot.tail.seq + 1


BUGS = {
    "send-before-write": ("the log verifies", patch.object(DecisionLog, "append", _send_then_append)),
    "reused-seq": (
        "seq only rises under one key",
        patch.object(DecisionLog, "next_seq", _seq_from_the_chain_alone),
    ),
    "no-fencing": (
        "only a lease's holder writes",
        patch.object(Lease, "check", lambda lease, connection: None),
    ),
}
