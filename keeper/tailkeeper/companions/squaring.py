"""Before anything is decided, the keeper, its log and the chain must agree."""

from tailkeeper.alerts import Alert, alert
from tailkeeper.companions.context import Context
from tailkeeper.companions.declared import Script
from tailkeeper.companions.log import DecisionLog
from tailkeeper.companions.outbox import Outbox
from tailkeeper.companions.snapshot import Snapshot
from tailkeeper_sdk.companion.step import HOLD_COMPUTE_UNITS, step
from tailkeeper_sdk.decisions.record import Declaration, Gap
from tailkeeper_sdk.errors import BadInput


async def square(
    context: Context, script: Script, book: DecisionLog, outbox: Outbox, snapshot: Snapshot
) -> bool:
    """Whether it stepped the coin to hand it a new agent key, which outdates the snapshot."""
    _require_ours(context, script, snapshot)
    mint, declared = snapshot.companion.mint, script.declared
    if book.last is None:
        first = Declaration(**book.heading(snapshot), agent=declared.agent, rules=declared.rules)
        await book.append(book.seal(first))
    if snapshot.companion.agent != snapshot.config.agent:
        if snapshot.can_step:
            sender = context.fee_payer.pubkey()
            hold = step(context.program, sender=sender, mint=mint, approval=snapshot.approval, venue=None)
            await outbox.run([hold], units=HOLD_COMPUTE_UNITS)
        return snapshot.can_step
    if not await book.accounts_for(snapshot):
        seq, missing = snapshot.tail.seq, snapshot.tail.record_hash.hex()
        cause = f"decision {seq} is on chain and not in the log: lost data, or a leaked key"
        alert(Alert.LOG_GAP, str(mint), cause)
        await book.append(book.seal(Gap(**book.heading(snapshot), seq=seq, missing=missing)))
    return False


def _require_ours(context: Context, script: Script, snapshot: Snapshot) -> None:
    key, terms = context.agent_key.pubkey(), snapshot.approval.terms
    if snapshot.config.agent != key:
        raise BadInput(f"the published agent key is {snapshot.config.agent}, and this keeper holds {key}")
    if snapshot.companion.script != snapshot.approval.script:
        raise BadInput(f"the coin was launched with the script {snapshot.companion.script}")
    if script.hashes != (terms.declaration_hash, terms.rules_hash):
        raise BadInput("the stored agent.json or rules.json is not the one that was approved")
