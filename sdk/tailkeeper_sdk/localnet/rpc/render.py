"""Accounts and transactions in a node's JSON. msgspec writes bytes as base64."""

import binascii
from decimal import Decimal
from typing import Any, Literal

import zstandard
from based58 import b58decode, b58encode
from msgspec import Struct
from solders.message import MessageV0, MessageV1
from solders.pubkey import Pubkey
from solders.transaction import VersionedTransaction

from tailkeeper_sdk.localnet.records import Call, Holding, Outcome, Stored
from tailkeeper_sdk.localnet.rpc.protocol import BadParams, Config, Count, Fault, Json

Binary = Literal["base58", "base64"]
_MOST_BASE58_BYTES = 128
_RENT_EXEMPT_EPOCH = 2**64 - 1


class _Slice(Struct, frozen=True):
    offset: Count
    length: Count


class AccountConfig(Config, frozen=True):
    encoding: Literal["binary", "base58", "base64", "base64+zstd", "jsonParsed"] | None = None
    data_slice: _Slice | None = None


def decoded(text: str, encoding: Binary) -> bytes:
    try:
        return (
            b58decode(text.encode()) if encoding == "base58" else binascii.a2b_base64(text, strict_mode=True)
        )
    except ValueError as error:
        raise BadParams(f"invalid {encoding} encoding: {error}") from None


def _base58(data: bytes) -> str:
    return b58encode(data).decode()


def binary(data: bytes, encoding: Binary) -> tuple[str | bytes, Binary]:
    return _base58(data) if encoding == "base58" else data, encoding


def account(stored: Stored | None, config: AccountConfig, usual: str = "binary") -> Json | None:
    """No account is parsed: `jsonParsed` gives base64, as a node does for a program that it does not know."""
    if stored is None:
        return None
    encoding, cut = config.encoding or usual, config.data_slice
    data = stored.data[cut.offset : cut.offset + cut.length] if cut else stored.data
    shown: object = binary(data, "base64")
    if encoding == "base64+zstd":
        shown = zstandard.compress(data), encoding
    elif encoding in ("binary", "base58"):
        if len(data) > _MOST_BASE58_BYTES:
            limit = f"should be less than {_MOST_BASE58_BYTES} bytes, please use Base64 encoding."
            raise Fault(-32600, f"Encoded binary (base 58) data {limit}")
        shown = _base58(data) if encoding == "binary" else binary(data, "base58")
    return {
        "data": shown,
        "executable": stored.executable,
        "lamports": stored.lamports,
        "owner": stored.owner,
        "rentEpoch": _RENT_EXEMPT_EPOCH,
        "space": len(stored.data),
    }


def token_amount(amount: int, decimals: int) -> Json:
    whole = Decimal(amount).scaleb(-decimals).normalize()
    return {
        "amount": str(amount),
        "decimals": decimals,
        "uiAmount": float(whole),
        "uiAmountString": f"{whole:f}",
    }


def _holding(holding: Holding) -> Json:
    amount = token_amount(holding.amount, holding.decimals)
    return {
        "accountIndex": holding.index,
        "mint": Pubkey(holding.mint),
        "owner": Pubkey(holding.owner),
        "programId": Pubkey(holding.program),
        "uiTokenAmount": amount if holding.amount else amount | {"uiAmount": None},
    }


def _call(call: Call) -> Json:
    return {
        "accounts": list(call.accounts),
        "data": _base58(call.data),
        "programIdIndex": call.program,
        "stackHeight": call.height,
    }


def inner_instructions(outcome: Outcome) -> list[Json]:
    groups = enumerate(outcome.inner)
    return [{"index": index, "instructions": list(map(_call, calls))} for index, calls in groups if calls]


def status(err: Any) -> Json:
    return {"err": err, "status": {"Err": err} if err else {"Ok": None}}


def effects(outcome: Outcome) -> Json:
    """The fields that a landed transaction and a simulated one share."""
    returned = outcome.returned
    return {
        "fee": outcome.fee,
        "loadedAddresses": {
            "writable": list(map(Pubkey, outcome.loaded_writable)),
            "readonly": list(map(Pubkey, outcome.loaded_readonly)),
        },
        "preBalances": outcome.before.lamports,
        "postBalances": outcome.after.lamports,
        "preTokenBalances": list(map(_holding, outcome.before.tokens)),
        "postTokenBalances": list(map(_holding, outcome.after.tokens)),
        "returnData": returned and {"programId": Pubkey(returned[0]), "data": binary(returned[1], "base64")},
    }


def meta(outcome: Outcome) -> Json:
    shown = {
        **status(outcome.err),
        **effects(outcome),
        "computeUnitsConsumed": outcome.units,
        "innerInstructions": inner_instructions(outcome),
        "logMessages": outcome.logs,
        "rewards": [],
    }
    if not outcome.returned:
        del shown["returnData"]
    return shown


def transaction(sent: VersionedTransaction) -> Json:
    message, header = sent.message, sent.message.header
    shown: Json = {
        "accountKeys": message.account_keys,
        "header": {
            "numRequiredSignatures": header.num_required_signatures,
            "numReadonlySignedAccounts": header.num_readonly_signed_accounts,
            "numReadonlyUnsignedAccounts": header.num_readonly_unsigned_accounts,
        },
        "instructions": [
            _call(Call(i.program_id_index, i.accounts, i.data, 1)) for i in message.instructions
        ],
        "recentBlockhash": message.recent_blockhash,
    }
    if isinstance(message, MessageV0):
        shown["addressTableLookups"] = [
            {
                "accountKey": lookup.account_key,
                "writableIndexes": list(lookup.writable_indexes),
                "readonlyIndexes": list(lookup.readonly_indexes),
            }
            for lookup in message.address_table_lookups
        ]
    if isinstance(message, MessageV1):
        shown["transactionConfig"] = {
            "priorityFee": message.config.priority_fee,
            "computeUnitLimit": message.config.compute_unit_limit,
            "loadedAccountsDataSizeLimit": message.config.loaded_accounts_data_size_limit,
            "heapSize": message.config.heap_size,
        }
    return {"message": shown, "signatures": sent.signatures}
