"""What every long-running command needs: a log, and a clean stop."""

import asyncio
import logging
import signal
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

import uvloop

from tailkeeper.operations.logs import Lines, Masker
from tailkeeper.operations.settings import OperatorSettings
from tailkeeper_cli import settings


def start_logging() -> None:
    """Libraries log only warnings, because their lesser lines show URLs, which may carry keys."""
    handler = logging.StreamHandler()
    as_json = OperatorSettings.load().log_format == "json"
    handler.setFormatter(Lines(Masker(settings.secrets()), as_json=as_json))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.captureWarnings(capture=True)
    for package in ("tailkeeper", "tailkeeper_api", "tailkeeper_cli", "tailkeeper_sdk"):
        logging.getLogger(package).setLevel(logging.INFO)


def run_until_signalled(work: Coroutine[Any, Any, object], *, seconds: float | None = None) -> None:
    """Ctrl-C, SIGTERM, a closed terminal or the end of `seconds` cancels `work`, as a normal end."""

    async def supervise() -> None:
        loop, task = asyncio.get_running_loop(), asyncio.create_task(work)

        def stop() -> None:
            # Once: a second cancellation would cut the clean-up short.
            if not task.cancelling():
                task.cancel()

        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, stop)
        if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # nohup must keep working
            loop.add_signal_handler(signal.SIGHUP, stop)
        if seconds is not None:
            loop.call_later(seconds, stop)
        with suppress(asyncio.CancelledError):
            await task

    uvloop.run(supervise())
