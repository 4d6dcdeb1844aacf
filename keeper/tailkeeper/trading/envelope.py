"""What every message that an agent wallet signs must be, whatever it is for."""

from typing import NamedTuple

from solders.compute_budget import ID as COMPUTE_BUDGET
from solders.message import Message, MessageV0
from solders.pubkey import Pubkey

from tailkeeper.trading.reasons import Reason

MAX_PRIORITY_FEE = 500_000
_MOST_UNITS = 1_400_000
_LIMIT, _PRICE = b"\x02", b"\x03"
_BUDGET_BYTES = {_LIMIT: 5, _PRICE: 9}


class Call(NamedTuple):
    program: Pubkey
    accounts: list[Pubkey]
    data: bytes


def open_envelope(message: object, wallet: Pubkey) -> list[Call] | Reason:
    """The message's instructions, less its compute budget."""
    if not isinstance(message, Message | MessageV0):
        return Reason.MALFORMED
    if isinstance(message, MessageV0) and message.address_table_lookups:
        return Reason.LOOKUP_TABLE
    keys = message.account_keys
    if keys[:1] != [wallet]:
        return Reason.FEE_PAYER
    if message.header.num_required_signatures != 1:
        return Reason.EXTRA_SIGNER
    try:
        calls = [
            Call(keys[each.program_id_index], [keys[index] for index in each.accounts], each.data)
            for each in message.instructions
        ]
    except IndexError:
        return Reason.MALFORMED
    return _against_budget([call.data for call in calls if call.program == COMPUTE_BUDGET]) or [
        call for call in calls if call.program != COMPUTE_BUDGET
    ]


def _against_budget(requests: list[bytes]) -> Reason | None:
    asked: dict[bytes, int] = {}
    for data in requests:
        if len(data) != _BUDGET_BYTES.get(data[:1]) or data[:1] in asked:
            return Reason.UNKNOWN_INSTRUCTION
        asked[data[:1]] = int.from_bytes(data[1:], "little")
    micro_lamports = asked.get(_LIMIT, _MOST_UNITS) * asked.get(_PRICE, 0)
    return Reason.PRIORITY_FEE if micro_lamports > MAX_PRIORITY_FEE * 1_000_000 else None
