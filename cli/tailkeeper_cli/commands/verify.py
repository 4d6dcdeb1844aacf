from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from tailkeeper_sdk.verify import Report

_EXIT_CODES = {"ok": 0, "mismatch": 1, "not_checked": 2}
_VERDICTS = {
    "ok": "All holds.",
    "mismatch": "The log and the chain disagree.",
    "not_checked": "Could not check.",
}


def verify(
    mint: Annotated[str, typer.Argument(help="The coin.")],
    rpc: Annotated[str, typer.Option(metavar="URL", help="A node that you trust, with the coin's history.")],
    log: Annotated[
        str, typer.Option(metavar="URL_OR_FILE", help="The keeper, or its decisions.jsonl saved.")
    ],
    to_slot: Annotated[
        int | None, typer.Option(min=0, help="For a saved log: a slot before it was saved.")
    ] = None,
    program: Annotated[str | None, typer.Option(help="The companion program that you expect.")] = None,
    facts: Annotated[
        bool, typer.Option("--facts", help="Recompute price, depth, pot and last from the chain's history.")
    ] = False,
    rebuild: Annotated[
        bool,
        typer.Option("--rebuild", help="Build the approved source in a sandbox, and compare the binary."),
    ] = False,
    source: Annotated[
        str | None,
        typer.Option(
            metavar="URL_OR_FILE", help="Rebuild from this keeper, or its reply saved, not from --log's."
        ),
    ] = None,
    rate: Annotated[float, typer.Option(min=0, help="RPC requests a second; 0 means no limit.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Check a coin's decisions against the chain. Exit 0: all holds. 1: a mismatch. 2: could not check."""
    import msgspec
    import uvloop

    from tailkeeper_sdk import verify as verification
    from tailkeeper_sdk.keys import address
    from tailkeeper_sdk.rpc import Rpc

    coin, expected = address(mint), address(program) if program else None

    if rebuild and source is None:
        if not log.startswith(("http://", "https://")):
            raise typer.BadParameter("a saved log has no source: add --source", param_hint="--rebuild")
        source = log

    async def check() -> "Report":
        async with Rpc.at(rpc, rate=rate) as node:
            return await verification.verify(
                node, coin, log, to_slot=to_slot, program=expected, facts=facts, source=source
            )

    report = uvloop.run(check())
    print(msgspec.json.encode(report).decode() if as_json else _in_words(report))
    raise typer.Exit(_EXIT_CODES[report.result])


def _in_words(report: "Report") -> str:
    lines = [f"Coin {report.mint}" + (f", to slot {report.slot}" if report.slot is not None else "")]
    if report.upgrade_authority:
        lines += [
            f"Companion program {report.program}, which {report.upgrade_authority} can upgrade",
            f"Script {report.script}",
            f"Records: {report.records}, of which no `decide` pins the last {report.unpinned} yet",
            f"Actions: {report.actions} ({report.spent} spent, {report.standing} standing, "
            f"{report.expired} expired, {report.never_landed} never landed)",
        ]
    if report.by_rules:
        lines.append(f"Answers worked out again from rules.json: {report.by_rules} of {report.decisions}")
    if report.recomputed:
        what = ", ".join([*report.facts, "time"])
        lines.append(f"Decisions recomputed ({what}): {report.recomputed} of {report.decisions}")
    if report.rebuilt:
        lines.append("The approved source builds to the deployed script")
    for finding in report.mismatches:
        lines.append(
            f"MISMATCH {'' if finding.record is None else f'record {finding.record}: '}{finding.message}"
        )
    if more := report.mismatch_count - len(report.mismatches):
        lines.append(f"MISMATCH and {more} more")
    lines += [f"NOT CHECKED {reason}" for reason in report.not_checked]
    lines += [f"This cannot prove {claim}." for claim in report.cannot_prove]
    # A finding may quote the log, and a stranger's text must not drive the terminal.
    shown = ("".join(letter if letter.isprintable() else "?" for letter in line) for line in lines)
    return "\n".join([*shown, _VERDICTS[report.result]])
