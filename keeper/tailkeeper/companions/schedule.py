"""When a companion decides, and when it sleeps instead."""

from tailkeeper.companions.snapshot import Snapshot
from tailkeeper_sdk.decisions.measures import HOUR
from tailkeeper_sdk.decisions.record import Rest


def reason_to_rest(
    snapshot: Snapshot, *, traded_at: int | None, least_pot: int, least_bill: int
) -> Rest | None:
    if snapshot.companion.retired:
        return Rest.RETIRED
    if snapshot.approval.revoked_at is not None:
        return Rest.REVOKED
    if snapshot.balance.sol < least_pot:
        return Rest.SMALL_POT
    if snapshot.allowance.sol <= least_bill:
        # The step would pay part of the bill and do nothing, at the operator's cost.
        return Rest.CAPPED
    if snapshot.time - (traded_at or snapshot.companion.launched_at) >= HOUR:
        return Rest.NO_TRADES
    return None


def bill_for(costs: int, margin_pct: int) -> int:
    """In lamports, within the 32 bits that `decide` has for it."""
    return min(max(costs, 0) * (100 + margin_pct) // 100, 2**32 - 1)
