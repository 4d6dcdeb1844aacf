"""What acting costs under a keeper's default settings. `tailkeeper check` uses it, so it imports nothing."""

# The fees of a `decide` and its step at the highest priority fee, and those with the operator's margin.
ACTION_FEES = 59_000
PLAIN_BILL = 70_800
LEAST_POT = 20_000_000


def least_pot(step_bps: int) -> int:
    """Lamports. With less the coin sleeps, since one step's cap must leave more than a bill."""
    return max(LEAST_POT, -(-(PLAIN_BILL + 1) * 10_000 // step_bps))
