"""The chain's own clock, by which the programs judge every deadline."""

from solders.clock import Clock
from solders.pubkey import Pubkey
from solders.sysvar import CLOCK

from tailkeeper_sdk.rpc import Account, BadReply, Rpc

__all__ = ["CLOCK", "SBPF_V3", "chain_time", "time_in"]

SBPF_V3 = Pubkey.from_string("5cC3foj77CWun58pC51ebHFUWavHWKarWyR5UUik7dnC")
"""The feature's account. A cluster on which it is not active cannot load our programs."""


def time_in(clock: Account | None) -> int:
    """Unix seconds, from the account at `CLOCK`."""
    try:
        return Clock.from_bytes(clock.data if clock else b"").unix_timestamp
    except ValueError:
        raise BadReply("the RPC did not give the chain's clock") from None


async def chain_time(rpc: Rpc) -> int:
    return time_in(await rpc.account(CLOCK))
