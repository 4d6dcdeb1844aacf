"""Each RPC endpoint alone: the methods that the keeper needs, its rate, and its websocket."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from typing import NamedTuple

from solders.keypair import Keypair
from solders.signature import Signature

from tailkeeper.chain import ChainSettings, cluster_name
from tailkeeper.companions.holders import read_holdings
from tailkeeper_cli.doctor.findings import Finding, Findings, fail, ok, warn
from tailkeeper_sdk.rpc import MethodRefused, NoHistory, RateLimited, Retryable, Rpc, RpcError
from tailkeeper_sdk.rpc.gathering import MAX_ACCOUNTS
from tailkeeper_sdk.rpc.logs import LogStream

_SOCKET_S = 8
_BURST_S = 2
_UNLIMITED_RATE = 50
_NOBODY = Keypair().pubkey()
_NO_SIGNATURE = str(Signature.default())


class _Need(NamedTuple):
    method: str
    ask: Callable[[Rpc], Awaitable[object]]
    without: str | None = None
    """What is lost if it is refused. None means that no keeper can run."""
    nonsense: bool = False
    """The request is one that a node rejects, and a rejection shows that it serves the method."""


async def _history(rpc: Rpc) -> None:
    async with aclosing(rpc.signatures(_NOBODY)) as rows:
        await anext(rows, None)


_NEEDS = (
    _Need(f"getMultipleAccounts of {MAX_ACCOUNTS}", lambda rpc: rpc.accounts([_NOBODY] * MAX_ACCOUNTS)),
    _Need("getLatestBlockhash", Rpc.blockhash),
    _Need("getEpochInfo", Rpc.progress),
    _Need("getSignatureStatuses", lambda rpc: rpc.statuses([_NO_SIGNATURE], search_history=True)),
    _Need("getSignaturesForAddress", _history),
    _Need("getTransaction", lambda rpc: rpc.transaction(_NO_SIGNATURE)),
    _Need("simulateTransaction", lambda rpc: rpc.simulate(b""), nonsense=True),
    _Need("sendTransaction", lambda rpc: rpc.send(b""), nonsense=True),
    _Need(
        "getRecentPrioritizationFees",
        lambda rpc: rpc.priority_fees([]),
        "every transaction bids TAILKEEPER_MAX_PRIORITY_FEE",
    ),
    _Need(
        "getProgramAccounts",
        lambda rpc: read_holdings(rpc, _NOBODY, without=()),
        "the fact `holders` is unknown, so an agent that declares it always holds",
    ),
    _Need(
        "getTokenLargestAccounts",
        lambda rpc: rpc.largest_token_accounts(_NOBODY),
        "desks score launches without their top wallets' share",
        nonsense=True,
    ),
)


async def check(settings: ChainSettings) -> Findings:
    clusters = set()
    for number, url in enumerate(settings.urls, 1):
        name = f"RPC {number}" if len(settings.urls) > 1 else "RPC"
        async with Rpc.at(url, rate=settings.rpc_rate, attempts=2) as rpc:
            try:
                clusters.add(genesis := await rpc.genesis_hash())
            except RpcError as error:
                yield fail(name, str(error), "Check TAILKEEPER_RPC_URL, and the key in it.")
                continue
            lacking = [finding for need in _NEEDS if (finding := await _try(name, need, rpc))]
            for finding in lacking or [ok(name, f"serves {cluster_name(genesis)}, with every method we use")]:
                yield finding
            yield await _rate(name, rpc, settings.rpc_rate)
    if len(clusters) > 1:
        yield fail(
            "RPC", "the endpoints serve different clusters", "Keep one cluster's in TAILKEEPER_RPC_URL."
        )
    for finding in await asyncio.gather(*(_socket(*each) for each in enumerate(settings.ws_url.split(), 1))):
        yield finding


async def _try(name: str, need: _Need, rpc: Rpc) -> Finding | None:
    try:
        await need.ask(rpc)
    except RpcError as error:
        if need.nonsense and not isinstance(error, MethodRefused | NoHistory | Retryable):
            return None
        mend = "Use a provider or a plan that serves it."
        if need.without:
            return warn(name, f"{need.method} fails, so {need.without} ({error})", mend)
        return fail(name, f"{need.method} fails ({error})", mend)
    return None


async def _rate(name: str, rpc: Rpc, rate: float) -> Finding:
    tried = min(rate or _UNLIMITED_RATE, _UNLIMITED_RATE)
    burst = (rpc.call("getSlot", shape=int, retry=False) for _ in range(max(round(tried * _BURST_S), 1)))
    replies = await asyncio.gather(*burst, return_exceptions=True)
    if limited := sum(isinstance(reply, RateLimited) for reply in replies):
        detail = f"{limited} of {len(replies)} requests were over its limit"
        return warn(f"{name} rate", detail, "Lower TAILKEEPER_RPC_RATE to what your plan allows.")
    return ok(f"{name} rate", f"none of {len(replies)} requests at the set rate was limited")


async def _socket(number: int, url: str) -> Finding:
    name, live = f"websocket {number}", asyncio.Event()
    stream = LogStream(url, on_logs=lambda *_: None, on_live=lambda *_: live.set())
    stream.follow(str(_NOBODY))
    task = asyncio.create_task(stream.run())
    with suppress(TimeoutError):
        await asyncio.wait_for(live.wait(), _SOCKET_S)
    subscribed = live.is_set()
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
    if subscribed:
        return ok(name, "takes logsSubscribe")
    mend = "Set TAILKEEPER_RPC_WS_URL. A validator's own websocket is one port above its RPC."
    return fail(name, "no logsSubscribe was accepted, so companions would hear of trades late", mend)
