"""Runs every check. One that breaks is a finding, and stops no other."""

import asyncio

from msgspec.structs import replace

from tailkeeper.chain import ChainSettings
from tailkeeper.operations.folder import Folder
from tailkeeper.operations.logs import Masker
from tailkeeper_cli.doctor import chain, database, endpoints, machine, services
from tailkeeper_cli.doctor.findings import Finding, Findings, fail, ok
from tailkeeper_cli.settings import catalog, secrets
from tailkeeper_sdk.errors import BadInput, TailkeeperError
from tailkeeper_sdk.rpc import RpcError
from tailkeeper_sdk.rpc.client import MAINNET_GENESIS


async def examine(folder: Folder, *, post_alert: bool) -> list[Finding]:
    findings = _settings(folder) or [ok("settings", "every name is known and every value is allowed")]
    if findings[0].result == "ok":
        findings += await _the_rest(folder, post_alert)
    mask = Masker(secrets())
    # A provider's or a model's words may be quoted.
    return [replace(each, detail="".join(filter(str.isprintable, mask(each.detail)))) for each in findings]


def _settings(folder: Folder) -> list[Finding]:
    faults = set()
    for group in catalog.GROUPS.values():
        try:
            group.load()
        except BadInput as error:
            faults.add(str(error))
    return [
        fail("settings", fault, f"Correct it in {folder.settings} or the environment.")
        for fault in sorted(faults)
    ]


async def _the_rest(folder: Folder, post_alert: bool) -> list[Finding]:
    settings = ChainSettings.load()
    others = asyncio.gather(
        _gather("disk", machine.disk(folder)),
        _gather("database", database.check(folder)),
        _gather("workshop", machine.sandbox()),
        _gather("model", services.models()),
        _gather("alerts", services.alerts(post=post_alert)),
    )
    found = await _gather("RPC", endpoints.check(settings))
    async with settings.connect() as rpc:
        try:
            genesis = await rpc.genesis_hash()
        except RpcError:
            genesis = None  # which the endpoints' check has reported
        mainnet = genesis == MAINNET_GENESIS
        if genesis:
            found += await _gather("cluster", chain.cluster(rpc, folder, genesis))
            found += await _gather("program", chain.program(rpc, folder))
            found += await _gather("balances", chain.balance(rpc, folder))
            found += await _gather("feed", services.keeper_and_feed(mainnet=mainnet))
    found += await _gather("keys", machine.keys(folder, mainnet=mainnet))
    return found + [finding for group in await others for finding in group]


async def _gather(check: str, findings: Findings) -> list[Finding]:
    found = []
    try:
        async for finding in findings:
            found.append(finding)  # noqa: PERF401 (those before an error are kept)
    except (TailkeeperError, OSError) as error:
        found.append(fail(check, str(error), "Mend that, and run `tailkeeper doctor` again."))
    return found
