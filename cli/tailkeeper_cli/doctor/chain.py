"""What the cluster holds: its features and clock, the operator's programs, and their money."""

import hashlib
import time

from tailkeeper.operations import deployment
from tailkeeper.operations.folder import Folder
from tailkeeper.operations.settings import OperatorSettings
from tailkeeper.operations.watch import MOST_SKEW_S, describe_skew, skew_between
from tailkeeper_cli.doctor.findings import Finding, Findings, fail, ok, warn
from tailkeeper_sdk.companion.accounts import APPROVAL_TAG, Approval
from tailkeeper_sdk.companion.deployment import Deployment
from tailkeeper_sdk.pump.addresses import GLOBAL
from tailkeeper_sdk.rpc import MethodRefused, Rpc
from tailkeeper_sdk.rpc.client import MAINNET_GENESIS
from tailkeeper_sdk.sysvars import chain_time
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL


async def cluster(rpc: Rpc, folder: Folder, genesis: str) -> Findings:
    folder.require_cluster(genesis)
    if not await deployment.takes_our_programs(rpc):
        yield fail(
            "cluster", "it does not run SBPF v3 programs", "Use a cluster on which that feature is active."
        )
    elif await rpc.account(GLOBAL) is None:
        yield fail("cluster", "it has no pump.fun", "For a test validator, see `tailkeeper pump-accounts`.")
    else:
        yield ok("cluster", "it runs SBPF v3 programs, and has pump.fun")
    asked, chain = time.time(), await chain_time(rpc)
    if abs(skew := skew_between(asked, time.time(), chain)) <= MOST_SKEW_S:
        yield ok("clock", f"within {abs(skew) + 1:.0f} s of the chain's")
    elif genesis == MAINNET_GENESIS:
        yield fail("clock", describe_skew(skew), "Turn on NTP. If it is on, try another RPC.")
    else:
        yield warn(
            "clock", describe_skew(skew), "Turn on NTP. A test validator falls behind on a busy machine."
        )


async def program(rpc: Rpc, folder: Folder) -> Findings:
    address = OperatorSettings.load().program_id
    code, config = await deployment.look(rpc, address)
    if code is None or config is None:
        yield fail(
            "program", f"{address} is not {'set up' if code else 'deployed'}", "Run `tailkeeper deploy`."
        )
        return
    yield _binary(code, folder)
    if config.agent != folder.key(folder.agent).pubkey():
        mend = f"Put it back in {folder.agent}, or run `tailkeeper deploy --replace-agent`."
        yield fail("config", f"the published agent key, {config.agent}, is not ours", mend)
    elif config.roles.keeper != folder.key(folder.fee_payer).pubkey():
        yield fail("config", "it names another fee payer as the keeper", "Run `tailkeeper deploy`.")
    else:
        yield ok("config", f"it names our agent key and fee payer; the admin is {config.roles.admin}")
    try:
        rows = await rpc.program_accounts(address, matching=[(0, APPROVAL_TAG)])
    except MethodRefused:
        yield warn(
            "scripts", "not checked, since the RPC lists no approvals", "`tailkeeper verify` checks a coin's."
        )
        return
    wrong = []
    for approval in (Approval.from_bytes(row.account.data) for row in rows):
        script, _ = await deployment.look(rpc, approval.script)
        if script is None or script.authority or not script.is_binary_of(approval.terms):
            wrong.append(str(approval.script))
    if wrong:
        yield fail(
            "scripts", f"not the approved binary: {', '.join(wrong)}", "Run `tailkeeper workshop revoke`."
        )
    else:
        yield ok("scripts", f"{len(rows)} approved, each final and with its approved hash")


def _binary(code: Deployment, folder: Folder) -> Finding:
    if not folder.binary.exists():
        return warn("program", f"there is no {folder.binary} to compare it with", "Run `tailkeeper deploy`.")
    if not deployment.holds(code, built := folder.binary.read_bytes()):
        mend = "If you did not upgrade it, treat the upgrade key as stolen."
        return fail("program", f"the deployed binary is not {folder.binary}", mend)
    who = f"{code.authority} can upgrade it" if code.authority else "it is final"
    return ok("program", f"it is the one built here, SHA-256 {hashlib.sha256(built).hexdigest()[:16]}; {who}")


async def balance(rpc: Rpc, folder: Folder) -> Findings:
    payer, least = folder.key(folder.fee_payer).pubkey(), OperatorSettings.load().low_balance_sol
    sol = await rpc.balance(payer) / LAMPORTS_PER_SOL
    if sol and sol >= least:
        yield ok("balances", f"the fee payer has {sol:g} SOL")
    else:
        yield (warn if sol else fail)("balances", f"the fee payer has {sol:g} SOL", f"Send SOL to {payer}.")
