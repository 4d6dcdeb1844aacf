"""The chain's own clock, by which the programs judge every deadline."""

from solders.clock import Clock
from solders.sysvar import CLOCK

from tailkeeper_sdk.rpc import Account, BadReply, Rpc

__all__ = ["CLOCK", "chain_time", "time_in"]


def time_in(clock: Account | None) -> int:
    """Unix seconds, from the account at `CLOCK`."""
    try:
        return Clock.from_bytes(clock.data if clock else b"").unix_timestamp
    except ValueError:
        raise BadReply("the RPC did not give the chain's clock") from None


async def chain_time(rpc: Rpc) -> int:
    return time_in(await rpc.account(CLOCK))
