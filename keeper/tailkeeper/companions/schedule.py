"""When a companion decides, and when it sleeps instead."""

from tailkeeper.companions.snapshot import Snapshot
from tailkeeper_sdk.decisions.measures import HOUR
from tailkeeper_sdk.decisions.record import Decision, Gap, Record, Rest
from tailkeeper_sdk.pump.maths import BPS

_FIRST_PAUSE_S = 240
_FAILURES_FORGIVEN = 2


def free_at(snapshot: Snapshot, last: Record, min_secs: int) -> int:
    """The chain's time from which the cadence and any standing decision allow another."""
    # A gap stands for a decision whose time is lost.
    by_cadence = last.time + min_secs if isinstance(last, Decision | Gap) else 0
    return max(by_cadence, snapshot.tail.until + 1 if snapshot.tail.unspent else 0)


def pause_after(failures: int) -> int:
    """Seconds. Each action that fails costs the operator its fees and the model's, and pays no bill."""
    beyond = failures - _FAILURES_FORGIVEN
    return min(_FIRST_PAUSE_S << (beyond - 1), HOUR) if beyond > 0 else 0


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


def bill_for(costs: int, margin_pct: int, builder_bps: int = 0) -> int:
    """What leaves the operator `costs` and the margin once the builder has their share. It fits 32 bits."""
    due = max(costs, 0) * (100 + margin_pct) // 100
    # Where the builder takes it all, a larger bill would gain the operator nothing.
    kept_bps = BPS - builder_bps or BPS
    return min(-(-due * BPS // kept_bps), 2**32 - 1)
