"""pump.fun's and PumpSwap's events, from a transaction's logs or from its inner instructions.

Read the logs and instructions of successful transactions only: a failed one has events that never happened.
"""

import struct
from binascii import a2b_base64
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct
from solders.pubkey import Pubkey

from tailkeeper_sdk.anchor import EVENT_CALL
from tailkeeper_sdk.errors import BadData
from tailkeeper_sdk.pump.accounts import SOL_QUOTES, Layout
from tailkeeper_sdk.pump.addresses import PUMP_PROGRAM, SWAP_PROGRAM, pool_address
from tailkeeper_sdk.tokens import WSOL

if TYPE_CHECKING:
    from tailkeeper_sdk.rpc import Transaction

# A node logs this in place of the first line past its limit. The inner instructions are never cut.
LOG_TRUNCATED = "Log truncated"
_DATA, _PAST_DATA = "Program data: ", "Program data:!"


class Created(Struct, frozen=True, gc=False):
    """A launch. The name, symbol and URI are a stranger's text."""

    mint: str
    name: str
    symbol: str
    uri: str
    user: str
    creator: str
    timestamp: int
    virtual_sol: int
    virtual_tokens: int
    real_tokens: int
    supply: int
    mayhem: bool
    cashback: bool
    quoted_in_sol: bool


class CurveTrade(Struct, frozen=True, gc=False):
    """The reserves are those after the trade. Unless `quoted_in_sol`, the SOL fields mean nothing."""

    mint: str
    user: str
    is_buy: bool
    sol: int  # before fees
    tokens: int
    timestamp: int
    virtual_sol: int
    virtual_tokens: int
    real_sol: int
    real_tokens: int
    protocol_fee: int
    creator_fee: int
    mayhem: bool
    quoted_in_sol: bool


class Completed(Struct, frozen=True, gc=False):
    """The curve is bought out. Nothing trades until it is migrated."""

    mint: str
    user: str
    timestamp: int


class Migrated(Struct, frozen=True, gc=False):
    mint: str
    pool: str
    sol: int
    tokens: int
    timestamp: int


class PoolTrade(Struct, frozen=True, gc=False):
    """It names no mint, and anyone can open a pool: compare `pool` with `addresses.pool_address`.

    The reserves are those that price the next trade, so `virtual_sol` includes the pool's boost.
    The part of a buy that runs past the end of the curve is one too, of the pool that will open.
    """

    pool: str
    user: str
    is_buy: bool
    sol: int  # before fees
    tokens: int
    timestamp: int
    virtual_sol: int
    virtual_tokens: int
    lp_fee: int
    protocol_fee: int
    creator_fee: int


Event = Created | CurveTrade | Completed | Migrated | PoolTrade

_CREATE = Layout("event:CreateEvent", "", 8)
_AFTER_URI = struct.Struct("<32s32x32s32sq4Q")
_TRADE = Layout("event:TradeEvent", "32sQQ?32sq4Q40xQ40xQ33xI", 129)
_COMPLETE = Layout("event:CompleteEvent", "32s32s32xq", 112)
_PAST_THE_CURVE = Layout("event:PostCompleteBuyEvent", "32s32s32x32sqQQ8xQ8xQ24xQQ", 232)
_MIGRATION = Layout("event:CompletePumpAmmMigrationEvent", "32x32sQQ40xq32s", 168)
_POOL_FIELDS = "qQ24xQQ16xQ8xQQ8x32s32s168xQ"
_BUY = Layout("event:BuyEvent", _POOL_FIELDS + "41xI", 184)
_SELL = Layout("event:SellEvent", _POOL_FIELDS, 184)
_SHAREHOLDER_BYTES = 34
_CASHBACK_AND_BUYBACK_BYTES = 32


def _is_sol(quote_mint: bytes) -> bool:
    """An event from before there were other quote mints ends without one."""
    return not quote_mint or quote_mint in SOL_QUOTES


def _created(data: bytes) -> Created:
    at, texts = _CREATE.size, []
    for _ in range(3):
        end = at + 4 + int.from_bytes(data[at : at + 4], "little")
        texts.append(data[at + 4 : end].decode(errors="replace"))
        at = end
    name, symbol, uri = texts
    if len(data) < at + _AFTER_URI.size:
        raise BadData("a launch event is cut short")
    mint, user, creator, timestamp, tokens, sol, real_tokens, supply = _AFTER_URI.unpack_from(data, at)
    rest = data[at + _AFTER_URI.size + 32 :]
    return Created(
        str(Pubkey(mint)), name, symbol, uri, str(Pubkey(user)), str(Pubkey(creator)), timestamp,
        sol, tokens, real_tokens, supply, rest[:1] == b"\1", rest[1:2] == b"\1", _is_sol(rest[2:34]),
    )  # fmt: skip


def _curve_trade(data: bytes) -> CurveTrade:
    mint, sol, tokens, is_buy, user, timestamp, v_sol, v_tokens, r_sol, r_tokens, fee, creator_fee, name = (
        _TRADE.read(data)
    )
    at = _TRADE.size + name
    mayhem = data[at : at + 1] == b"\1"
    at += 1 + _CASHBACK_AND_BUYBACK_BYTES
    at += 4 + _SHAREHOLDER_BYTES * int.from_bytes(data[at : at + 4], "little")
    return CurveTrade(
        str(Pubkey(mint)), str(Pubkey(user)), is_buy, sol, tokens, timestamp,
        v_sol, v_tokens, r_sol, r_tokens, fee, creator_fee, mayhem, _is_sol(data[at : at + 32]),
    )  # fmt: skip


def _completed(data: bytes) -> Completed:
    user, mint, timestamp = _COMPLETE.read(data)
    return Completed(str(Pubkey(mint)), str(Pubkey(user)), timestamp)


def _past_the_curve(data: bytes) -> PoolTrade:
    user, mint, quote, timestamp, tokens, sol, fee, creator_fee, left, raised = _PAST_THE_CURVE.read(data)
    pool = pool_address(Pubkey(mint), WSOL if _is_sol(quote) else Pubkey(quote))
    return PoolTrade(
        str(pool), str(Pubkey(user)), True, sol, tokens, timestamp, raised, left, 0, fee, creator_fee
    )


def _migrated(data: bytes) -> Migrated:
    mint, tokens, sol, timestamp, pool = _MIGRATION.read(data)
    return Migrated(str(Pubkey(mint)), str(Pubkey(pool)), sol, tokens, timestamp)


def _pool_trade(data: bytes) -> PoolTrade:
    is_buy = data.startswith(_BUY.tag)
    layout = _BUY if is_buy else _SELL
    timestamp, tokens, held, vault, lp_fee, fee, moved, pool, user, creator_fee, *name = layout.read(data)
    at = layout.size + sum(name) + _CASHBACK_AND_BUYBACK_BYTES
    before = vault + int.from_bytes(data[at : at + 16], "little", signed=True)
    # The event holds the reserves before the trade. The LP fee stays in them, whichever way it goes.
    sign = 1 if is_buy else -1
    return PoolTrade(
        str(Pubkey(pool)), str(Pubkey(user)), is_buy, moved - sign * lp_fee, tokens, timestamp,
        before + sign * moved, held - sign * tokens, lp_fee, fee, creator_fee,
    )  # fmt: skip


_READERS: dict[str, dict[bytes, Callable[[bytes], Event]]] = {
    str(PUMP_PROGRAM): {
        _CREATE.tag: _created,
        _TRADE.tag: _curve_trade,
        _COMPLETE.tag: _completed,
        _PAST_THE_CURVE.tag: _past_the_curve,
        _MIGRATION.tag: _migrated,
    },
    str(SWAP_PROGRAM): {_BUY.tag: _pool_trade, _SELL.tag: _pool_trade},
}


def events_from_logs(logs: Sequence[str]) -> list[Event]:
    """The events, in order, that the two programs logged themselves: any program can log a look-alike.

    Reading stops at `LOG_TRUNCATED`, after which a line's author is unknown.
    """
    if LOG_TRUNCATED in logs:
        logs = logs[: logs.index(LOG_TRUNCATED)]
    events: list[Event] = []
    authors: dict[int, str] = {}
    # Comparing is quicker than `startswith`, and this loop is the parser's cost.
    for at in [at for at, line in enumerate(logs) if _DATA <= line < _PAST_DATA]:
        authors[at] = _running(logs, at, authors)
        if readers := _READERS.get(authors[at]):
            data = _from_base64(logs[at][len(_DATA) :])
            if read := readers.get(data[:8]):
                events.append(read(data))
    return events


def _running(logs: Sequence[str], at: int, known: dict[int, str]) -> str:
    """The program on top of the invoke stack at that line. `known` has it for some earlier ones."""
    returned = 0
    while at:
        line = logs[at := at - 1]
        if line[11:12] == ":":  # "Program log:", the only line whose text a program chooses freely
            continue
        if line.endswith(" success"):
            returned += 1
        elif " invoke [" in line:
            if not returned:
                return line.split(" ", 2)[1]
            returned -= 1
        elif not returned and at in known:
            return known[at]
    return ""


def _from_base64(text: str) -> bytes:
    try:
        return a2b_base64(text)
    except ValueError as error:
        raise BadData("an event in the logs is not base64") from error


def event_from_instruction(program: str, data: bytes) -> Event | None:
    """The event in an inner instruction, if any. Only the program itself can make such a call succeed."""
    if data.startswith(EVENT_CALL) and (read := _READERS.get(program, {}).get(data[8:16])):
        return read(data[8:])
    return None


def events_from_transaction(transaction: "Transaction") -> list[Event]:
    """In order, from its inner instructions. A transaction that failed has none."""
    calls = () if transaction.meta.err else transaction.invocations(*_READERS)
    return [event for call in calls if (event := event_from_instruction(call.program, call.data))]
