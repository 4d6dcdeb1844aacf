"""The order of a verification."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from solders.pubkey import Pubkey

from tailkeeper_sdk.errors import BadInput, TailkeeperError
from tailkeeper_sdk.rpc import Rpc
from tailkeeper_sdk.verify import compare, evidence
from tailkeeper_sdk.verify.facts import check_facts
from tailkeeper_sdk.verify.limits import cannot_prove
from tailkeeper_sdk.verify.log import LogCheck
from tailkeeper_sdk.verify.report import Report
from tailkeeper_sdk.verify.source import log_lines

_logger = logging.getLogger(__name__)


async def verify(
    rpc: Rpc,
    mint: Pubkey,
    log: str,
    *,
    to_slot: int | None = None,
    program: Pubkey | None = None,
    facts: bool = False,
    source: str | None = None,
) -> Report:
    """`log` is a keeper's address or a file. Whatever stops the check is in the report, not raised.

    `program` is the companion program that the caller expects. Without it the log's own is taken,
    provided that pump.fun pays the coin's fees to it. With `facts`, four of them are recomputed.
    With `source`, a keeper's address or its reply saved, the script is rebuilt.
    """
    report = Report(str(mint))
    checked = LogCheck(report, keep_claims=facts)
    with _noting(report):
        # Fixed first: a record is stored before its `decide` is sent, so the log then covers this slot.
        reached = (await rpc.progress()).absolute_slot
        report.slot = reached if to_slot is None else to_slot
        if report.slot > reached:
            raise BadInput(f"the RPC has only reached slot {reached}")
        async for number, line in log_lines(log, report.mint):
            checked.feed(number, line)
        checked.finish()
        await _against_the_chain(rpc, report, checked, mint, program, reached, source)
    report.cannot_prove = cannot_prove(report, checked)
    report.conclude()
    return report


@contextmanager
def _noting(report: Report, part: str = "") -> Iterator[None]:
    try:
        yield
    except TailkeeperError as error:
        report.not_checked.append(f"{part}{error}")
    except Exception as error:
        # Left to rise it would exit 1, which accuses the keeper. Its text may hold the RPC's address.
        _logger.exception("verify failed")
        report.not_checked.append(f"{part}the check itself failed ({type(error).__name__})")


async def _against_the_chain(
    rpc: Rpc,
    report: Report,
    log: LogCheck,
    mint: Pubkey,
    expected: Pubkey | None,
    reached: int,
    source: str | None,
) -> None:
    if log.first is None or report.slot is None:
        return
    if (cluster := await rpc.genesis_hash()) != log.first.cluster:
        raise BadInput(f"the RPC is on the cluster {cluster}, and the log is of another")
    try:
        program = Pubkey.from_string(log.first.program)
    except ValueError:
        report.mismatch(log.first.index, "names no valid companion program")
        return
    report.program = str(program)
    if expected not in (None, program):
        report.mismatch(log.first.index, f"is of the companion program {program}, not {expected}")
    accounts = await evidence.read_accounts(rpc, program, mint, reached)
    report.script = str(accounts.companion.script)
    report.upgrade_authority = str(accounts.program.authority or "nobody")
    if not (accounts.gets_the_fees or expected):
        report.not_checked.append(
            "pump.fun pays this coin's fees elsewhere; if you mean this program, name it with --program"
        )
    compare.check_approval(report, log, accounts)
    compare.check_keys(report, log, accounts)
    history = await evidence.read_history(rpc, program, accounts)
    if compare.check_history(report, log, accounts, history, report.slot) and log.claims:
        with _noting(report, "the facts: "):
            await check_facts(rpc, report, log.claims, program, accounts, history)
    if source is not None:
        # Imported here because the toolchain is slow to load.
        from tailkeeper_sdk.verify.rebuild import check_source

        with _noting(report, "the rebuild: "):
            await check_source(report, source, program, accounts)
