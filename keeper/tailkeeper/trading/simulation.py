"""The second check before signing: what would the message really do to the wallet?"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from solders.message import Message
from solders.pubkey import Pubkey
from solders.system_program import ID as SYSTEM_PROGRAM
from solders.transaction import Transaction

from tailkeeper.trading.reasons import Reason
from tailkeeper_sdk.rpc import Account, Rpc, Simulation
from tailkeeper_sdk.rpc.replies import AtSlot
from tailkeeper_sdk.tokens import TOKEN_PROGRAMS, WSOL, TokenAccount, is_token_account

_TOKEN_PROGRAMS = frozenset(map(str, TOKEN_PROGRAMS))


class Allowance(NamedTuple):
    """The most that the wallet may lose."""

    wallet: Pubkey
    lamports: int
    tokens: Mapping[Pubkey, int]
    """By token account."""
    least_balance: int = 0
    """What the wallet must hold beforehand."""


class Seen(NamedTuple):
    """Accounts as one read found them."""

    slot: int
    accounts: Mapping[Pubkey, Account | None]


class Rehearsal(NamedTuple):
    slot: int
    addresses: list[Pubkey]
    """Every account that the message may change, the fee payer first."""
    before: list[Account | None]
    outcome: Simulation


async def see(rpc: Rpc, addresses: Sequence[Pubkey], min_slot: int) -> Seen:
    slot, found = await rpc.accounts(addresses, min_slot=min_slot)
    return Seen(slot, dict(zip(addresses, found, strict=True)))


async def rehearse(rpc: Rpc, message: Message, seen: Seen) -> Rehearsal:
    """Runs it unsigned. A node that is given a signed transaction could send it before we have stored it.

    The accounts that it may change are read first, unless `seen` has them all.
    """
    keys = message.account_keys
    addresses = keys[: len(keys) - message.header.num_readonly_unsigned_accounts]
    if any(address not in seen.accounts for address in addresses):
        seen = await see(rpc, addresses, seen.slot)
    options = {
        "encoding": "base64",
        "commitment": "confirmed",
        "minContextSlot": seen.slot,
        "replaceRecentBlockhash": True,  # this node may be behind the one that gave it
        "accounts": {"encoding": "base64", "addresses": addresses},
    }
    unsigned = bytes(Transaction.new_unsigned(message))
    reply = await rpc.call("simulateTransaction", unsigned, options, shape=AtSlot[Simulation])
    return Rehearsal(seen.slot, addresses, [seen.accounts[each] for each in addresses], reply.value)


def token_account(account: Account | None) -> TokenAccount | None:
    if account and account.lamports and account.owner in _TOKEN_PROGRAMS and is_token_account(account.data):
        return TokenAccount.from_bytes(account.data)
    return None


def check(rehearsal: Rehearsal, allowance: Allowance) -> Reason | None:
    _, addresses, before, outcome = rehearsal
    if _lamports(before[0]) < allowance.least_balance:
        return Reason.UNBALANCED
    if outcome.err is not None:
        return Reason.SIMULATION_FAILED
    after = outcome.accounts
    if not after or len(after) != len(addresses) or addresses[0] != allowance.wallet:
        return Reason.SIMULATION_INCOMPLETE
    if after[0] and (after[0].owner != str(SYSTEM_PROGRAM) or after[0].data):
        return Reason.CONTROL_LOST
    lost = _lamports(before[0]) - _lamports(after[0])
    for address, old, new in zip(addresses, before, after, strict=True):
        was, now = token_account(old), token_account(new)
        if was and was.owner == allowance.wallet and was.mint == WSOL and not now:
            lost += _lamports(old)  # closed, so its SOL must turn up in the wallet
        elif reason := _against_token(was, now, allowance.wallet, allowance.tokens.get(address, 0)):
            return reason
    return Reason.SOL_LOSS if lost > allowance.lamports else None


def _against_token(
    was: TokenAccount | None, now: TokenAccount | None, wallet: Pubkey, may_fall: int
) -> Reason | None:
    if wallet not in (each.owner for each in (was, now) if each):
        return None
    control = (was.delegate, was.close_authority) if was else (None, None)
    if now and (now.owner, now.delegate, now.close_authority) != (wallet, *control):
        return Reason.CONTROL_LOST
    fall = (was.amount if was else 0) - (now.amount if now else 0)
    return Reason.TOKEN_LOSS if fall > may_fall else None


def _lamports(account: Account | None) -> int:
    return account.lamports if account else 0
