"""Whether the approved source gives the deployed binary."""

import asyncio

import msgspec
from solders.pubkey import Pubkey

from tailkeeper_sdk.approval import terms_for
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.replies.workshop import Published
from tailkeeper_sdk.source import Source
from tailkeeper_sdk.toolchain.sandboxed import build_sandboxed
from tailkeeper_sdk.verify.evidence import Accounts
from tailkeeper_sdk.verify.report import Report
from tailkeeper_sdk.verify.source import published_source


async def check_source(report: Report, where: str, program: Pubkey, accounts: Accounts) -> None:
    """The source is a stranger's: nothing but the approved one is compiled, and only in the sandbox."""
    script, terms = accounts.approval.script, accounts.approval.terms
    try:
        published = msgspec.json.decode(await published_source(where, str(script)), type=Published)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise BadInput("this is no published source that this release can read") from None
    source = Source.of(published.name, published.files)
    if source.digest() != terms.source_hash:
        report.mismatch(None, "the published source is not the approved one, so it was not built")
        return
    built = await asyncio.to_thread(build_sandboxed, source, script_id=script, companion_id=program)
    due = terms_for(
        source.declarations,
        binary=built.binary,
        source=terms.source_hash,
        builder=terms.builder,
        builder_bps=terms.builder_bps,
    )
    if not accounts.script.is_binary_of(due):
        hint = "if another release of Tailkeeper built it, rebuild with that release"
        report.mismatch(None, f"the approved source does not build to the deployed script; {hint}")
    elif due != terms:
        report.mismatch(None, "the approval's caps or declarations are not those of the approved source")
    else:
        report.rebuilt = True
