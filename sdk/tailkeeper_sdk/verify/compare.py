"""The checks that hold the log against the chain."""

from tailkeeper_sdk.companion.caps import Spending, allowance, bill_due
from tailkeeper_sdk.companion.receipts import Receipt
from tailkeeper_sdk.verify.evidence import Accounts, Decided, History
from tailkeeper_sdk.verify.log import LogCheck, Logged
from tailkeeper_sdk.verify.report import Report


def check_approval(report: Report, log: LogCheck, accounts: Accounts) -> None:
    terms = accounts.approval.terms
    if log.declared is not None and log.declared != (terms.declaration_hash, terms.rules_hash):
        report.mismatch(0, "its agent.json or rules.json is not the approved one")
    for place in () if terms.holders_per_step else log.uncounted:
        report.mismatch(place, "holds for an unknown fact, and shows none")
    if not accounts.script.is_binary_of(terms):
        report.mismatch(None, "the deployed script is not the approved binary")
    if accounts.script.authority:
        report.mismatch(None, f"the script can be replaced by {accounts.script.authority}")


def check_keys(report: Report, log: LogCheck, accounts: Accounts) -> None:
    """Each record's key was the published one at the record's slot."""
    keys = accounts.config.agent_keys
    ends = [key.first_slot for key in keys[1:]] + [accounts.slot]
    published = {str(key.key): (key.first_slot, end) for key, end in zip(keys, ends, strict=True)}
    for tenure in log.tenures:
        for record in {record.index: record for record in (tenure.first, tenure.last)}.values():
            start, end = published.get(tenure.key, (1, 0))
            # The keeper's node may be a little ahead of ours.
            current = tenure.key == str(accounts.config.agent)
            if record.slot < start or (record.slot > end and not current):
                report.mismatch(
                    record.index, f"its key was not the published agent key at slot {record.slot}"
                )


def check_history(report: Report, log: LogCheck, accounts: Accounts, history: History, slot: int) -> bool:
    """Whether the history was whole."""
    whole = _is_whole(report, accounts, history)
    landed: set[bytes] = set()
    by_seq = {(each.key, each.decide.seq): each for each in reversed(log.actions.values())}
    for decided in sorted(history.decides, key=lambda each: (each.slot, each.decide.seq)):
        if decided.slot <= slot and _is_logged(report, log, decided, by_seq):
            landed.add(decided.decide.record_hash)
    seen = {decided.decide.record_hash for decided in history.decides}
    receipts = sorted(
        (receipt for at, receipt in history.receipts if at <= slot), key=lambda each: each.number
    )
    spent = _check_receipts(report, log, receipts, seen, replay_caps_of=accounts if whole else None)
    if whole and (unseen := len(spent - seen)):
        report.not_checked.append(f"the RPC does not show the `decide` of {unseen} spent decisions")
    _count(report, log, accounts, landed, spent, whole)
    return whole


def _is_whole(report: Report, accounts: Accounts, history: History) -> bool:
    tail, lacks = accounts.tail, []
    if not history.opened:
        lacks.append("the companion's opening")
    if history.unreadable:
        lacks.append("some of its transactions")
    if missing := set(range(1, accounts.companion.receipts + 1)) - {
        each.number for _, each in history.receipts
    }:
        lacks.append(f"{len(missing)} of its {accounts.companion.receipts} receipts")
    if tail.seq and not any(each.decide.record_hash == tail.record_hash for each in history.decides):
        lacks.append("the `decide` that wrote the current tail")
    if lacks:
        report.not_checked.append(f"the RPC's history lacks {', '.join(lacks)}; try an archival RPC")
    return not lacks


def _is_logged(
    report: Report, log: LogCheck, decided: Decided, by_seq: dict[tuple[str, int], Logged]
) -> bool:
    logged, on_chain = log.actions.get(decided.decide.record_hash), decided.decide
    what = f"`decide` with seq {on_chain.seq} in slot {decided.slot} (transaction {decided.signature})"
    if logged is None:
        assert log.last
        if twin := by_seq.get((decided.key, on_chain.seq)):
            report.mismatch(twin.place, f"is not the record that the chain pinned: {what}")
        elif decided.slot >= log.last.slot:
            hint = "if the log was saved before that, give the slot of its saving with --to-slot"
            report.mismatch(log.last.index + 1, f"is missing: the log ends before the {what}; {hint}")
        else:
            report.mismatch(None, f"the log has no record for the {what}")
    elif (logged.key, logged.decide) != (decided.key, on_chain):
        report.mismatch(logged.place, f"does not say what the chain was told by the {what}")
    elif logged.slot > decided.slot:
        report.mismatch(logged.place, f"claims facts from after its own {what}")
    return logged is not None


def _check_receipts(
    report: Report,
    log: LogCheck,
    receipts: list[Receipt],
    decided: set[bytes],
    *,
    replay_caps_of: Accounts | None,
) -> set[bytes]:
    spent: set[bytes] = set()
    spending = Spending()
    for receipt in receipts:
        logged, name = log.actions.get(receipt.record_hash), f"receipt {receipt.number}"
        place = logged.place if logged else None
        if logged:
            decide = logged.decide
            if receipt.record_hash in spent:
                report.mismatch(place, f"was spent again, by {name}")
            chosen = (logged.key, decide.seq, decide.option, decide.size)
            if (
                str(receipt.agent),
                receipt.seq,
                receipt.option,
                receipt.size,
            ) != chosen or receipt.time > decide.until:
                report.mismatch(place, f"{name} spent another choice than this, or spent it too late")
            if logged.time > receipt.time:
                report.mismatch(place, f"is dated after {name}, which spent it")
            spent.add(receipt.record_hash)
        elif receipt.record_hash not in decided:
            report.mismatch(None, f"{name} spent seq {receipt.seq}, for which the log has no record")
        if replay_caps_of:
            allowed = allowance(
                replay_caps_of.approval.terms.caps, receipt.before, spending.spent(receipt.time)
            )
            if not receipt.fall.within(allowed):
                report.mismatch(place, f"{name} spent more than the caps allowed")
            if logged and receipt.bill != bill_due(logged.decide.bill, receipt.before, allowed):
                report.mismatch(place, f"{name} paid a bill of {receipt.bill} lamports, which was not due")
            spending = spending.add(receipt.time, receipt.fall)
    return spent


def _count(
    report: Report, log: LogCheck, accounts: Accounts, landed: set[bytes], spent: set[bytes], whole: bool
) -> None:
    assert log.last
    report.spent = len(spent)
    report.unpinned = max(log.last.index - max((log.actions[each].place for each in landed), default=-1), 0)
    if whole:
        # One that is unspent at the fixed slot may have been spent since.
        tail = accounts.tail
        later = tail.record_hash if tail.stands(accounts.time) or not tail.unspent else None
        report.standing = int(later in landed - spent)
        report.expired = len(landed - spent) - report.standing
        report.never_landed = len(log.actions.keys() - landed - spent)
