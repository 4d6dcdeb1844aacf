"""The one Solana RPC client. Replies are decoded here, never by solders, whose parser can panic."""

from tailkeeper_sdk.rpc.client import Rpc
from tailkeeper_sdk.rpc.errors import (
    BadReply,
    Expired,
    MethodRefused,
    NodeBehind,
    NoHistory,
    PreflightFailed,
    RateLimited,
    Retryable,
    RpcError,
    TransactionFailed,
    Unreachable,
)
from tailkeeper_sdk.rpc.replies import Account, Accounts, SignatureInfo, Simulation
from tailkeeper_sdk.rpc.sender import Landed, Sender, Signed
from tailkeeper_sdk.rpc.transaction import Invocation, Transaction
from tailkeeper_sdk.rpc.transport import HttpTransport, Transport

__all__ = [
    "Account",
    "Accounts",
    "BadReply",
    "Expired",
    "HttpTransport",
    "Invocation",
    "Landed",
    "MethodRefused",
    "NoHistory",
    "NodeBehind",
    "PreflightFailed",
    "RateLimited",
    "Retryable",
    "Rpc",
    "RpcError",
    "Sender",
    "SignatureInfo",
    "Signed",
    "Simulation",
    "Transaction",
    "TransactionFailed",
    "Transport",
    "Unreachable",
]
