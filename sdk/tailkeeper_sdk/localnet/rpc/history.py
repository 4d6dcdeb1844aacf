"""Methods that read landed transactions."""

from itertools import dropwhile, islice, takewhile
from typing import Literal

from msgspec import Struct
from solders.pubkey import Pubkey
from solders.signature import Signature
from solders.transaction import VersionedTransaction

from tailkeeper_sdk.localnet.chain import STATUS_BLOCKS, Chain
from tailkeeper_sdk.localnet.records import Block, Status
from tailkeeper_sdk.localnet.rpc import render
from tailkeeper_sdk.localnet.rpc.protocol import BadParams, Config, Count, Fault, Json, at_most, in_context

_MOST_STATUSES = 256
_MOST_SIGNATURES = 1000


class _StatusConfig(Struct, frozen=True, rename="camel"):
    search_transaction_history: bool = False


class _PageConfig(Config, frozen=True):
    limit: int = _MOST_SIGNATURES
    before: Signature | None = None
    until: Signature | None = None


class _TransactionConfig(Config, frozen=True):
    encoding: Literal["json", "base58", "base64"] = "json"
    max_supported_transaction_version: Count | None = None


def _newest(chain: Chain, config: Config) -> Block:
    if config.commitment == "processed":
        raise BadParams("Method does not support commitment below `confirmed`")
    return config.block(chain)


def _level(chain: Chain, status: Status) -> str:
    return "finalized" if status.block.slot <= chain.finalized.slot else "confirmed"


def get_signature_statuses(chain: Chain, signatures: list[Signature], config: _StatusConfig) -> Json:
    at_most(_MOST_STATUSES, signatures)
    first = chain.first_slot

    def shown(status: Status | None) -> Json | None:
        if status is None:
            return None
        is_recent = status.block.height > chain.tip.height - STATUS_BLOCKS
        if not is_recent and not (config.search_transaction_history and status.block.slot >= first):
            return None
        level = _level(chain, status)
        return {
            **render.status(status.err),
            "slot": status.block.slot,
            "confirmations": None if level == "finalized" else chain.tip.height - status.block.height,
            "confirmationStatus": level,
        }

    return in_context(chain.tip, [shown(chain.store.status(bytes(signature))) for signature in signatures])


def get_signatures_for_address(chain: Chain, address: Pubkey, config: _PageConfig) -> object:
    if not 1 <= config.limit <= _MOST_SIGNATURES:
        raise BadParams(f"Invalid limit; max {_MOST_SIGNATURES}")
    first, last = chain.first_slot, _newest(chain, config).slot
    before, until = (bytes(edge) if edge else None for edge in (config.before, config.until))
    for edge in filter(None, (config.before, config.until)):
        status = chain.store.status(bytes(edge))
        if status is None or not first <= status.block.slot <= last:
            raise Fault(-32020, f"Transaction {edge} not found")
    rows = dropwhile(lambda row: row.block.slot > last, chain.store.mentioning(address, before, until))
    return [
        {
            "signature": Signature(row.signature),
            "slot": row.block.slot,
            "blockTime": row.block.time,
            "err": row.err,
            "memo": None,
            "confirmationStatus": _level(chain, row),
        }
        for row in islice(takewhile(lambda row: row.block.slot >= first, rows), config.limit)
    ]


def get_transaction(chain: Chain, signature: Signature, config: _TransactionConfig) -> Json | None:
    last, status = _newest(chain, config).slot, chain.store.status(bytes(signature))
    if status is None or not chain.first_slot <= status.block.slot <= last:
        return None
    outcome = chain.store.outcome(status.signature)
    sent = VersionedTransaction.from_bytes(outcome.wire)
    version, supported = sent.version(), config.max_supported_transaction_version
    if isinstance(version, int) and (supported is None or supported < version):
        raise Fault(
            -32015,
            f"Transaction version ({version}) is not supported by the requesting client."
            " Please try the request again with the following configuration parameter:"
            f' "maxSupportedTransactionVersion": {version}',
        )
    encoding = config.encoding
    reply: Json = {
        "slot": status.block.slot,
        "blockTime": status.block.time,
        "meta": render.meta(outcome),
        "transaction": render.transaction(sent)
        if encoding == "json"
        else render.binary(outcome.wire, encoding),
    }
    if supported is not None:
        reply["version"] = version if isinstance(version, int) else "legacy"
    return reply


METHODS = (get_signature_statuses, get_signatures_for_address, get_transaction)
