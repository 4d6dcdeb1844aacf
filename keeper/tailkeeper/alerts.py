"""What the operator must hear of. An alert is a line of the log, which a running keeper also posts."""

import logging
from enum import StrEnum

log = logging.getLogger(__name__)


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
    log.error("%s: %s", subject, text, extra={"alert": kind, "subject": subject})
