"""Several endpoints of one cluster behind one transport."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import msgspec

from tailkeeper_sdk.rpc.errors import (
    BadReply,
    MethodRefused,
    NodeBehind,
    NoHistory,
    RateLimited,
    Retryable,
    RpcError,
    Unreachable,
    translate,
)
from tailkeeper_sdk.rpc.replies import Fault
from tailkeeper_sdk.rpc.transport import Transport

log = logging.getLogger(__name__)
_GENESIS = b'{"jsonrpc":"2.0","id":1,"method":"getGenesisHash","params":[]}'
_NODES_OWN_FAULT = (Retryable, MethodRefused, NoHistory, BadReply)


class _Request(msgspec.Struct):
    method: str


class _Reply(msgspec.Struct):
    result: msgspec.Raw = msgspec.Raw()
    error: Fault | None = None


@dataclass
class _Endpoint:
    number: int
    transport: Transport
    genesis: bytes | None = None
    resting_until: float = 0


class Failover:
    """Uses the first endpoint that is well. One that fails goes to the back for `rest_s`.

    `on_result(number, ok)` hears of each try. Endpoints count from 1, and are never named by URL.
    """

    def __init__(
        self,
        transports: Sequence[Transport],
        *,
        rest_s: float = 30.0,
        on_result: Callable[[int, bool], None] = lambda number, ok: None,
    ) -> None:
        self._endpoints = [_Endpoint(number, each) for number, each in enumerate(transports, 1)]
        self._rest_s = rest_s
        self._on_result = on_result
        self._genesis: bytes | None = None

    async def post(self, body: bytes) -> bytes:
        method, now = msgspec.json.decode(body, type=_Request).method, asyncio.get_running_loop().time()
        failures: list[RpcError] = []
        for endpoint in sorted(self._endpoints, key=lambda each: max(each.resting_until, now)):
            sent = False
            try:
                await self._require_our_cluster(endpoint)
                sent = True
                reply = await _ask(endpoint, method, body)
            except RpcError as error:
                self._failed(endpoint, error, method)
                failures.append(error)
                # It may have been forwarded. Another node's failed preflight would say that it never lands.
                if sent and method == "sendTransaction" and isinstance(error, Unreachable | BadReply):
                    raise Unreachable(str(error)) from None
            else:
                self._on_result(endpoint.number, True)
                return reply
        raise next((error for error in failures if isinstance(error, Retryable)), failures[0])

    async def aclose(self) -> None:
        for endpoint in self._endpoints:
            await endpoint.transport.aclose()

    async def _require_our_cluster(self, endpoint: _Endpoint) -> None:
        if len(self._endpoints) == 1:
            return
        if endpoint.genesis is None:
            found = bytes(_decode(await _ask(endpoint, "getGenesisHash", _GENESIS)).result)
            if not found.startswith(b'"'):
                raise BadReply("getGenesisHash: the RPC gave no hash")
            endpoint.genesis, self._genesis = found, self._genesis or found
        if endpoint.genesis != self._genesis:
            raise BadReply("the RPC serves another cluster")

    def _failed(self, endpoint: _Endpoint, error: RpcError, method: str) -> None:
        self._on_result(endpoint.number, False)
        # A node that lacks one method, or old history, serves the rest well.
        if len(self._endpoints) == 1 or isinstance(error, MethodRefused | NoHistory):
            return
        now = asyncio.get_running_loop().time()
        if endpoint.resting_until < now and not isinstance(error, NodeBehind | RateLimited):
            log.warning(
                "RPC endpoint %d failed at %s, so the next is used: %s", endpoint.number, method, error
            )
        endpoint.resting_until = now + self._rest_s


def _decode(raw: bytes) -> _Reply:
    try:
        return msgspec.json.decode(raw, type=_Reply)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise BadReply("the RPC's reply is not JSON-RPC") from None


async def _ask(endpoint: _Endpoint, method: str, body: bytes) -> bytes:
    """Raises where another node might answer differently. Any other error is the answer."""
    raw = await endpoint.transport.post(body)
    if fault := _decode(raw).error:
        error = translate(method, fault.code, fault.message, fault.data)
        if isinstance(error, _NODES_OWN_FAULT):
            raise error
    return raw
