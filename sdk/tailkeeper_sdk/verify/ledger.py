"""What some accounts held at each slot, from the balances in their transactions."""

from bisect import bisect_right
from collections.abc import Mapping
from operator import attrgetter
from typing import Literal, NamedTuple

from solders.pubkey import Pubkey

from tailkeeper_sdk.errors import BadData
from tailkeeper_sdk.pump.addresses import SWAP_PROGRAM
from tailkeeper_sdk.pump.events import Event, events_from_transaction
from tailkeeper_sdk.rpc import Account, Rpc, Transaction
from tailkeeper_sdk.tokens import TOKEN_PROGRAM, TokenAccount
from tailkeeper_sdk.verify.reading import read_transactions

Unit = Literal["lamports", "tokens"]


class Use(NamedTuple):
    """A call of the token program or of PumpSwap that names an account."""

    program: str
    place: int
    first_byte: bytes


class Change(NamedTuple):
    slot: int
    before: int
    after: int
    events: list[Event]
    """All of its transaction's, other coins' too."""
    uses: list[Use]


class Ledger(dict[Pubkey, list[Change]]):
    """Oldest first."""

    def held(self, address: Pubkey, slot: int) -> int:
        changes = self[address]
        return changes[at - 1].after if (at := bisect_right(changes, slot, key=attrgetter("slot"))) else 0


async def read_ledger(rpc: Rpc, units: Mapping[Pubkey, Unit], min_slot: int) -> Ledger:
    """Raises `BadData` unless each account's changes lead, unbroken, from nothing to what it holds now."""
    slot, accounts = await rpc.accounts(list(units), min_slot=min_slot)
    found: dict[str, dict[str, Change | None]] = {}
    for address in units:
        rows = rpc.signatures(address, min_slot=slot)
        found[str(address)] = {
            row.signature: None async for row in rows if row.err is None and row.slot <= slot
        }
    wanted = {str(address): unit for address, unit in units.items()}

    def take(transaction: Transaction) -> None:
        events = events_from_transaction(transaction)
        calls = list(transaction.invocations(str(TOKEN_PROGRAM), str(SWAP_PROGRAM)))
        for index, key in enumerate(transaction.keys):
            if transaction.signature in found.get(key, ()):
                before, after = _balances(transaction, index, wanted[key])
                uses = [
                    Use(call.program, call.accounts.index(key), call.data[:1])
                    for call in calls
                    if key in call.accounts
                ]
                found[key][transaction.signature] = Change(transaction.slot, before, after, events, uses)

    await read_transactions(rpc, (signature for listed in found.values() for signature in listed), take)
    ledger = Ledger()
    for (address, unit), account in zip(units.items(), accounts, strict=True):
        listed = found[str(address)].values()
        ledger[address] = changes = [change for change in reversed(listed) if change]
        befores, afters = [each.before for each in changes], [each.after for each in changes]
        if len(changes) < len(listed) or [0, *afters] != [*befores, _holding(account, unit)]:
            raise BadData(f"the RPC's history of {address} is not whole; try an archival RPC")
    return ledger


def _balances(transaction: Transaction, index: int, unit: Unit) -> tuple[int, int]:
    meta = transaction.meta
    if unit == "lamports":
        return meta.pre_balances[index], meta.post_balances[index]
    before, after = (
        sum(each.ui_token_amount.amount for each in side or () if each.account_index == index)
        for side in (meta.pre_token_balances, meta.post_token_balances)
    )
    return before, after


def _holding(account: Account | None, unit: Unit) -> int:
    if account is None:
        return 0
    if unit == "lamports":
        return account.lamports
    return TokenAccount.from_bytes(account.data).amount if account.data else 0
