"""What the operator must hear of. An alert is a line of the log, which a running keeper also posts."""

import logging
from enum import StrEnum

from prometheus_client import Counter

from tailkeeper.metrics import REGISTRY

log = logging.getLogger(__name__)
_RAISED = Counter("tailkeeper_alerts", "Alerts raised, repeats included", ["kind"], registry=REGISTRY)


class Alert(StrEnum):
    LOW_BALANCE = "low_balance"
    LOW_DISK = "low_disk"
    STALLED = "stalled"
    CLOCK = "clock"
    FAILING_EXITS = "failing_exits"
    LIMIT = "limit"
    LOG_GAP = "log_gap"
    ARCHIVE = "archive"


def alert(kind: Alert, subject: str, text: str) -> None:
    """Returns at once, in any thread. Repeats of one `kind` for one `subject` are posted once an hour."""
    _RAISED.labels(kind).inc()
    log.error("%s: %s", subject, text, extra={"alert": kind, "subject": subject})
