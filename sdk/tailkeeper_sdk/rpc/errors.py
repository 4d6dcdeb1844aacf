"""What can go wrong with a node, grouped by what the caller does next."""

from collections.abc import Sequence
from typing import Any

from tailkeeper_sdk.errors import TailkeeperError


class RpcError(TailkeeperError):
    """No message holds the node's URL, which often carries a key."""


class Retryable(RpcError):
    """The same request may work later."""


class Unreachable(Retryable):
    """No usable answer came. The node may still have acted on the request."""


class NodeBehind(Retryable):
    """The node has not seen the slot that the request needs."""


class RateLimited(Retryable):
    def __init__(self, retry_after: float | None) -> None:
        super().__init__("the RPC is limiting our rate")
        self.retry_after = retry_after


class MethodRefused(RpcError):
    """This provider does not serve the request, now or later."""


class InvalidRequest(RpcError):
    """The node read the request, and refused it as it stands."""


class NoHistory(RpcError):
    """The node does not keep that part of the ledger."""


class BadReply(RpcError):
    """The answer does not have the shape that the method promises."""


class Expired(RpcError):
    """The blockhash died first, so the transaction can never land."""


class TransactionFailed(RpcError):
    def __init__(self, err: Any, logs: Sequence[str] = ()) -> None:
        causes = [line.partition("Error Code: ")[2] for line in logs if "Error Code: " in line]
        super().__init__(f"the transaction failed: {causes[0] if causes else err}")
        self.err = err
        self.logs = logs


class PreflightFailed(TransactionFailed):
    """The node's simulation failed, so it did not forward the transaction."""


_BY_CODE: dict[int, type[RpcError]] = {
    -32001: NoHistory,
    -32002: NodeBehind,
    -32003: InvalidRequest,
    -32004: NodeBehind,
    -32005: NodeBehind,
    -32007: NoHistory,
    -32009: NoHistory,
    -32010: MethodRefused,
    -32011: NoHistory,
    -32013: InvalidRequest,
    -32014: NodeBehind,
    -32015: InvalidRequest,
    -32016: NodeBehind,
    -32019: Unreachable,
    -32020: NoHistory,
    -32600: InvalidRequest,
    -32601: MethodRefused,
    -32602: InvalidRequest,
    -32603: Unreachable,
    403: MethodRefused,
    410: MethodRefused,
}


def translate(method: str, code: int, message: str, data: Any) -> RpcError:
    err = data.get("err") if isinstance(data, dict) else None
    if code == -32002 and err not in (None, "BlockhashNotFound"):
        return PreflightFailed(err, data.get("logs") or ())
    if code in (429, -32429):
        return RateLimited(None)
    return _BY_CODE.get(code, RpcError)(f"{method}: the RPC answered {code}, {message[:200]!r}")
