"""What an approval binds, worked out from a script's source and its binary."""

import hashlib
from pathlib import Path

import rfc8785
from solders.pubkey import Pubkey

from tailkeeper_sdk.companion.accounts import Terms
from tailkeeper_sdk.companion.caps import Caps
from tailkeeper_sdk.declarations.project import Declarations


def source_hash(folder: Path, declarations: Declarations) -> bytes:
    """Of the Rust files under `src/` and the declarations, whatever system saved them."""
    digests = {file.filename: file.digest().hex() for file in declarations if file}
    for path in (folder / "src").rglob("*.rs"):
        text = path.read_text(encoding="utf-8-sig")
        digests[path.relative_to(folder).as_posix()] = hashlib.sha256(text.encode()).hexdigest()
    return hashlib.sha256(rfc8785.dumps(digests)).digest()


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
