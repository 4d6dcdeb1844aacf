"""Reading bonding curves from the RPC."""

import asyncio
from collections.abc import Sequence

from solders.pubkey import Pubkey

from tailkeeper.market.launch import GAP_S, completed
from tailkeeper.market.market import Reading
from tailkeeper_sdk.clock import Clock
from tailkeeper_sdk.errors import BadData
from tailkeeper_sdk.pump.accounts import Curve
from tailkeeper_sdk.pump.addresses import PUMP_PROGRAM, curve_address
from tailkeeper_sdk.rpc import Account, NodeBehind, Rpc, Unreachable
from tailkeeper_sdk.tape import Event, Graduated, OtherQuote, Priced

DEADLINE_S = 15.0
_PUMP = str(PUMP_PROGRAM)


def curve_events(mint: str, account: Account, slot: int, at: float) -> list[Event]:
    """Raises `BadData` for an account that is no curve, such as an address that somebody has funded."""
    if account.owner != _PUMP:
        raise BadData("pump.fun does not own this account")
    curve = Curve.from_bytes(account.data)
    events: list[Event] = []
    if not curve.quoted_in_sol:
        events.append(OtherQuote(at, mint))
    elif curve.virtual_sol and curve.virtual_tokens:  # migration leaves them at zero
        events.append(
            Priced(at, mint, curve.virtual_sol, curve.virtual_tokens, curve.real_tokens, slot, curve.mayhem)
        )
    elif curve.complete and not curve.mayhem:  # after a restart, this is its only price
        events.append(completed(at, mint, slot))
    if curve.complete:
        events.append(Graduated(at, mint))
    return events


class RpcCurves:
    def __init__(self, rpc: Rpc, clock: Clock) -> None:
        self._rpc = rpc
        self._clock = clock
        self._slot = -1
        self._slot_since = 0.0

    async def read(self, mints: Sequence[str]) -> Reading:
        if not mints:
            return Reading(self._clock.now(), ())
        try:
            async with asyncio.timeout(DEADLINE_S):
                slot, accounts = await self._rpc.accounts([_address(mint) for mint in mints])
        except TimeoutError:
            raise Unreachable("the RPC took too long to read the curves") from None
        at = self._clock.now()
        self._require_progress(slot, at)
        events: list[Event] = []
        unreadable = 0
        for mint, account in zip(mints, accounts, strict=True):
            try:
                events += curve_events(mint, account, slot, at) if account else ()
            except BadData:
                unreadable += 1
        return Reading(at, events, unreadable=unreadable)

    def _require_progress(self, slot: int, at: float) -> None:
        """A node that has stopped would make every coin look quiet."""
        if slot > self._slot:
            self._slot, self._slot_since = slot, at
        elif at - self._slot_since > GAP_S:
            raise NodeBehind(f"the RPC has not got past slot {self._slot} for over a minute")


def _address(mint: str) -> Pubkey:
    return curve_address(Pubkey.from_string(mint))
