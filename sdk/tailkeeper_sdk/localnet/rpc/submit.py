"""Methods that run transactions."""

from typing import Any, Literal

from msgspec import Struct
from solders.message import MessageV1
from solders.pubkey import Pubkey
from solders.signature import Signature
from solders.system_program import ID as SYSTEM_PROGRAM
from solders.transaction import SanitizeError, VersionedTransaction

from tailkeeper_sdk.localnet.chain import Chain, Commitment
from tailkeeper_sdk.localnet.records import Stored
from tailkeeper_sdk.localnet.rpc import render
from tailkeeper_sdk.localnet.rpc.cluster import latest_blockhash
from tailkeeper_sdk.localnet.rpc.protocol import BadParams, Config, Count, Fault, Json, in_context

_PACKET_BYTES, _VERSION_1_BYTES = 1232, 4096
_LONGEST_TEXT = 5600  # the larger limit in base58, whose decoding is quadratic
_EXPLANATIONS = {
    "AccountNotFound": "Attempt to debit an account but found no record of a prior credit.",
    "AlreadyProcessed": "This transaction has already been processed",
    "BlockhashNotFound": "Blockhash not found",
    "InsufficientFundsForFee": "Insufficient funds for fee",
    "SignatureFailure": "Transaction did not pass signature verification",
}
_NO_BALANCES = dict.fromkeys(("preBalances", "postBalances", "preTokenBalances", "postTokenBalances"))
_NOT_RUN: Json = {"fee": None, "innerInstructions": None, "logs": [], "returnData": None, "unitsConsumed": 0}
_CANNOT_PAY = ("AccountNotFound", "InsufficientFundsForFee", "InvalidAccountForFee")
_EMPTIED = Stored(0, b"", SYSTEM_PROGRAM)


class _SendConfig(Struct, frozen=True, rename="camel"):
    encoding: render.Binary = "base58"
    skip_preflight: bool = False
    preflight_commitment: Commitment = "finalized"
    min_context_slot: Count = 0


class _Wanted(Struct, frozen=True):
    addresses: tuple[Pubkey, ...]
    encoding: Literal["base64", "jsonParsed"] = "base64"


class _SimulateConfig(Config, frozen=True):
    encoding: render.Binary = "base58"
    sig_verify: bool = False
    replace_recent_blockhash: bool = False
    inner_instructions: bool = False
    accounts: _Wanted | None = None


def _transaction(text: str, encoding: render.Binary) -> VersionedTransaction:
    if len(text) > _LONGEST_TEXT:
        raise BadParams(f"{encoding} encoded transaction too large: {len(text)} bytes")
    wire = render.decoded(text, encoding)
    try:
        transaction = VersionedTransaction.from_bytes(wire)
        transaction.sanitize()
    except (ValueError, SanitizeError) as error:
        raise BadParams(f"invalid transaction: {error}") from None
    limit = _VERSION_1_BYTES if isinstance(transaction.message, MessageV1) else _PACKET_BYTES
    if len(wire) > limit:
        raise BadParams(f"decoded transaction too large: {len(wire)} bytes (max: {limit} bytes)")
    return transaction


def _is_signed(transaction: VersionedTransaction) -> bool:
    return all(transaction.verify_with_results())


def _refusal(chain: Chain, transaction: VersionedTransaction, config: _SimulateConfig) -> str | None:
    block = config.block(chain)
    if config.replace_recent_blockhash:
        return None
    if not chain.is_recent(transaction.message.recent_blockhash, block):
        return "BlockhashNotFound"
    return "AlreadyProcessed" if chain.store.has(bytes(transaction.signatures[0])) else None


def _simulation(chain: Chain, transaction: VersionedTransaction, config: _SimulateConfig) -> Json:
    wanted, refusal = config.accounts, _refusal(chain, transaction, config)
    keys, outcome, changed, found = chain.simulate(transaction)
    if wanted and len(wanted.addresses) > len(keys):
        raise BadParams(f"Too many accounts provided; max {len(keys)}")
    result: Json = render.effects(outcome) | {
        "err": refusal or outcome.err,
        "accounts": [None] * len(wanted.addresses) if wanted else None,
        "innerInstructions": render.inner_instructions(outcome) if config.inner_instructions else None,
        "logs": outcome.logs,
        "replacementBlockhash": latest_blockhash(chain, config) if config.replace_recent_blockhash else None,
        "unitsConsumed": outcome.units,
    }
    if config.sig_verify and not _is_signed(transaction):
        return result | _NOT_RUN | _NO_BALANCES | {"err": "SignatureFailure"}
    if refusal or outcome.err in _CANNOT_PAY:
        unchanged = {"postBalances": result["preBalances"], "postTokenBalances": result["preTokenBalances"]}
        return result | _NOT_RUN | unchanged
    if outcome.err:
        result["postBalances"][0] -= outcome.fee
    elif wanted:
        # A node shows each of the transaction's accounts, even one that is closed or never was.
        after = {key: account or _EMPTIED for key, account in (found | changed).items()}
        left = [after.get(key) or chain.bank.account(key) for key in wanted.addresses]
        result["accounts"] = [render.account(account, render.AccountConfig(), "base64") for account in left]
    return result


def _explained(err: Any) -> str:
    match err:
        case {"InstructionError": [index, {"Custom": code}]}:
            return f"Error processing Instruction {index}: custom program error: {code:#x}"
        case {"InstructionError": [index, cause]}:
            return f"Error processing Instruction {index}: {cause}"
        case {"InsufficientFundsForRent": {"account_index": index}}:
            return f"Transaction results in an account ({index}) with insufficient funds for rent"
    return _EXPLANATIONS.get(str(err), str(err))


def simulate_transaction(chain: Chain, text: str, config: _SimulateConfig) -> Json:
    if config.sig_verify and config.replace_recent_blockhash:
        raise BadParams("sigVerify may not be used with replaceRecentBlockhash")
    return in_context(config.block(chain), _simulation(chain, _transaction(text, config.encoding), config))


def send_transaction(chain: Chain, text: str, config: _SendConfig) -> Signature:
    """Without preflight a node answers with the signature even if the transaction can never land."""
    transaction = _transaction(text, config.encoding)
    if config.skip_preflight:
        Config("processed", config.min_context_slot).block(chain)
    else:
        preflight = _SimulateConfig(config.preflight_commitment, config.min_context_slot, sig_verify=True)
        trial = _simulation(chain, transaction, preflight) | _NO_BALANCES | {"loadedAddresses": None}
        if trial["err"]:
            raise Fault(-32002, f"Transaction simulation failed: {_explained(trial['err'])}", trial)
    if not config.skip_preflight or _is_signed(transaction):
        chain.execute(transaction)
        chain.seal()
    return transaction.signatures[0]


def request_airdrop(chain: Chain, address: Pubkey, lamports: Count, config: Config) -> Signature:
    landed = chain.airdrop(address, min(lamports, 2**64 - 1))
    chain.seal()
    if landed is None or landed.outcome.err:
        cause = _explained(landed.outcome.err) if landed else "the faucet is empty"
        raise Fault(-32603, f"Internal error: airdrop failed: {cause}")
    return Signature(landed.signature)


METHODS = (simulate_transaction, send_transaction, request_airdrop)
