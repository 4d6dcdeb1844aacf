"""What an approval binds, worked out from a script's source and its binary."""

import hashlib

from solders.pubkey import Pubkey

from tailkeeper_sdk.companion.accounts import Terms
from tailkeeper_sdk.companion.caps import Caps
from tailkeeper_sdk.declarations.project import Declarations


def terms_for(
    declarations: Declarations, *, binary: bytes, source: bytes, builder: Pubkey, builder_bps: int
) -> Terms:
    """`source` is the source's hash."""
    needs, agent, rules = declarations
    return Terms(
        binary_len=len(binary),
        binary_hash=hashlib.sha256(binary).digest(),
        source_hash=source,
        declaration_hash=agent.digest() if agent else None,
        rules_hash=rules.digest() if rules else None,
        state_bytes=needs.state_bytes,
        caps=Caps(needs.caps.step_bps, needs.caps.day_bps),
        swap_accounts=needs.swap_accounts,
        mint_writable=needs.mint_writable,
        holders_per_step=needs.holdings.per_step if needs.holdings else 0,
        holder_min_balance=needs.holdings.min_balance if needs.holdings else 0,
        builder=builder,
        builder_bps=builder_bps,
    )
