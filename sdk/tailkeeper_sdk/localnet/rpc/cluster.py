"""Methods about the chain itself: slots, blockhashes, rent and fees."""

from typing import Annotated

from msgspec import Meta
from solders.compute_budget import ID as COMPUTE_BUDGET
from solders.hash import Hash
from solders.message import Message, MessageV0, MessageV1, from_bytes_versioned
from solders.pubkey import Pubkey

from tailkeeper_sdk.localnet.bank import SLOTS_PER_EPOCH
from tailkeeper_sdk.localnet.chain import BLOCKHASH_BLOCKS, Chain
from tailkeeper_sdk.localnet.rpc import render
from tailkeeper_sdk.localnet.rpc.protocol import (
    NODE_VERSION,
    BadParams,
    Config,
    Count,
    Fault,
    Json,
    at_most,
    in_context,
)

_SIGNATURE_FEE = 5000
_SET_LIMIT, _SET_PRICE = b"\2", b"\3"
_USUAL_UNITS, _BUILTIN_UNITS, _MOST_UNITS = 200_000, 3000, 1_400_000
_BUILTINS = (COMPUTE_BUDGET, Pubkey.default())
_MOST_LOCKS = 128
_Size = Annotated[int, Meta(ge=0, le=10 * 1024 * 1024)]


def get_health(chain: Chain) -> str:
    return "ok"


def get_version(chain: Chain) -> Json:
    return {"solana-core": NODE_VERSION, "feature-set": 0}


def get_genesis_hash(chain: Chain) -> Hash:
    return chain.genesis


def get_slot(chain: Chain, config: Config) -> int:
    return config.block(chain).slot


def get_block_height(chain: Chain, config: Config) -> int:
    return config.block(chain).height


def get_epoch_info(chain: Chain, config: Config) -> Json:
    block = config.block(chain)
    epoch, index = divmod(block.slot, SLOTS_PER_EPOCH)
    return {
        "absoluteSlot": block.slot,
        "blockHeight": block.height,
        "epoch": epoch,
        "slotIndex": index,
        "slotsInEpoch": SLOTS_PER_EPOCH,
        "transactionCount": None,
    }


def get_first_available_block(chain: Chain) -> int:
    return chain.first_slot


def minimum_ledger_slot(chain: Chain) -> int:
    return chain.first_slot


def get_block_time(chain: Chain, slot: Count) -> int:
    if slot > chain.tip.slot:
        raise Fault(-32004, f"Block not available for slot {slot}")
    block, first = chain.store.block(slot), chain.first_slot
    if block is None or slot < first:
        raise Fault(
            -32001, f"Block {slot} cleaned up, does not exist on node. First available block: {first}"
        )
    return block.time


def latest_blockhash(chain: Chain, config: Config) -> Json:
    block = config.block(chain)
    return {"blockhash": chain.blockhash(block), "lastValidBlockHeight": block.height + BLOCKHASH_BLOCKS}


def get_latest_blockhash(chain: Chain, config: Config) -> Json:
    return in_context(config.block(chain), latest_blockhash(chain, config))


def is_blockhash_valid(chain: Chain, blockhash: Hash, config: Config) -> Json:
    block = config.block(chain)
    return in_context(block, chain.is_recent(blockhash, block))


def get_minimum_balance_for_rent_exemption(chain: Chain, size: _Size, config: Config) -> int:
    return chain.bank.rent(size)


def get_recent_prioritization_fees(chain: Chain, addresses: tuple[Pubkey, ...] = ()) -> list[Json]:
    """No block here is ever full, so the least fee that lands is always 0."""
    at_most(_MOST_LOCKS, addresses)
    slots = range(chain.tip.slot + 1)[-BLOCKHASH_BLOCKS:]
    return [{"slot": slot, "prioritizationFee": 0} for slot in slots]


def _priority_fee(message: Message | MessageV0 | MessageV1) -> int:
    if isinstance(message, MessageV1):
        return message.config.priority_fee or 0
    calls = [(message.account_keys[call.program_id_index], call.data) for call in message.instructions]
    asked = {data[:1]: int.from_bytes(data[1:], "little") for key, data in calls if key == COMPUTE_BUDGET}
    usual = sum(_BUILTIN_UNITS if key in _BUILTINS else _USUAL_UNITS for key, _ in calls)
    return -(-asked.get(_SET_PRICE, 0) * min(asked.get(_SET_LIMIT, usual), _MOST_UNITS) // 10**6)


def get_fee_for_message(chain: Chain, encoded: str, config: Config) -> Json:
    try:
        message = from_bytes_versioned(render.decoded(encoded, "base64"))
        fee = _SIGNATURE_FEE * message.header.num_required_signatures + _priority_fee(message)
    except (ValueError, IndexError) as error:
        raise BadParams(f"invalid transaction message: {error}") from None
    block = config.block(chain)
    return in_context(block, fee if chain.is_recent(message.recent_blockhash, block) else None)


METHODS = (
    get_health,
    get_version,
    get_genesis_hash,
    get_slot,
    get_block_height,
    get_epoch_info,
    get_first_available_block,
    minimum_ledger_slot,
    get_block_time,
    get_latest_blockhash,
    is_blockhash_valid,
    get_minimum_balance_for_rent_exemption,
    get_recent_prioritization_fees,
    get_fee_for_message,
)
