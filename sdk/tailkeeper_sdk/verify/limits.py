"""What a verification leaves unproven, given what it did."""

from tailkeeper_sdk.verify.log import LogCheck
from tailkeeper_sdk.verify.report import Report

_NAMED_MODELS = 5


def cannot_prove(report: Report, log: LogCheck) -> list[str]:
    """Each completes "This cannot prove …"."""
    claims = []
    if models := log.models:
        names = ", ".join(name[:60] for name, _ in models.most_common(_NAMED_MODELS))
        names += " and others" if len(models) > _NAMED_MODELS else ""
        claims.append(
            f"that a model ({names}) gave the answers in {_records(models.total())}, at its first asking"
        )
    if log.failures:
        claims.append(f"that the model failed, was late or was over budget, in {_records(log.failures)}")
    if log.uncounted:
        claims.append(f"that the holders could not be listed for {_records(len(log.uncounted))}")
    if report.actions or log.models or log.failures:
        claims.append("the operator's costs, on which the bills rest")
    if report.decisions:
        claims += _of_the_facts(report, log)
    claims.append("that the keeper decided whenever a decision was due, and slept only for the reasons given")
    if not report.rebuilt:
        claims.append("that the script's binary comes from the approved source (--rebuild checks that)")
    return [*claims, "that the companion program is, and always was, Tailkeeper's own code"]


def _of_the_facts(report: Report, log: LogCheck) -> list[str]:
    claims = []
    if not report.recomputed:
        hint = "--facts recomputes price, depth, pot, last and the time"
        claims.append(f"that the facts ({', '.join(log.facts)}) were true ({hint})")
    else:
        if others := [name for name in log.facts if name not in report.facts]:
            claims.append(f"that these facts were true: {', '.join(others)}")
        if later := report.decisions - report.recomputed:
            claims.append(f"the facts in {_records(later)} from slots that the RPC had not reached")
        if report.unsettled:
            cause = "the record admits a gap, or the pool had last changed by something other than a trade"
            claims.append(f"the price or its change in {_records(report.unsettled)}, where {cause}")
    return [*claims, "that each fact's words say what its numbers say"]


def _records(count: int) -> str:
    return "1 record" if count == 1 else f"{count} records"
