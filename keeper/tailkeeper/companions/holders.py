"""Who holds a coin: counted each hour, and handed to the step in turn."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from typing import NamedTuple

from msgspec import Struct
from solders.pubkey import Pubkey

from tailkeeper_sdk.decisions.measures import DAY, HOUR
from tailkeeper_sdk.rpc import Rpc
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM, TOKEN_ACCOUNT_BYTES, TokenAccount, is_token_account


class Holding(NamedTuple):
    account: Pubkey
    owner: Pubkey
    amount: int


async def read_holdings(rpc: Rpc, mint: Pubkey, *, without: Collection[Pubkey]) -> list[Holding]:
    """The coin's token accounts that hold any, in address order, less those of the owners in `without`."""
    # A node uses its index of mints only for these two forms: accounts with extensions, and those without.
    # For the mint alone it would scan every token account there is, which providers refuse.
    of_mint, extended = (0, bytes(mint)), (TOKEN_ACCOUNT_BYTES, b"\2")
    found = await rpc.program_accounts(TOKEN_2022_PROGRAM, matching=[of_mint, extended])
    found += await rpc.program_accounts(TOKEN_2022_PROGRAM, matching=[of_mint], size=TOKEN_ACCOUNT_BYTES)
    accounts = {
        row.pubkey: TokenAccount.from_bytes(row.account.data)
        for row in found
        if is_token_account(row.account.data)
    }
    holdings = [
        Holding(Pubkey.from_string(address), held.owner, held.amount) for address, held in accounts.items()
    ]
    kept = (holding for holding in holdings if holding.amount and holding.owner not in without)
    return sorted(kept, key=lambda holding: bytes(holding.account))


def next_turn(holdings: Sequence[Holding], after: bytes, min_balance: int, count: int) -> list[Pubkey]:
    """The next `count` that are large enough, starting again from the lowest address, and none twice."""
    eligible = [holding.account for holding in holdings if holding.amount >= min_balance]
    start = bisect_right(eligible, after, key=bytes)
    return (eligible[start:] + eligible[:start])[:count]


class Headcount(NamedTuple):
    holders: int
    day_change: int
    gap: bool


class Census(Struct):
    counts: list[tuple[int, int]] = []
    """(time, holders), oldest first."""

    def due(self, now: int) -> bool:
        return not self.counts or now - self.counts[-1][0] >= HOUR

    def add(self, now: int, holders: int) -> None:
        self.counts = [*((at, count) for at, count in self.counts if at >= now - DAY - HOUR), (now, holders)]

    def headcount(self, now: int, launched_at: int) -> Headcount | None:
        """None when the last count is too old to stand for the present."""
        if not self.counts or now - self.counts[-1][0] >= 2 * HOUR:
            return None
        holders = self.counts[-1][1]
        if now - launched_at <= DAY:
            return Headcount(holders, holders, False)
        then, before = min(self.counts, key=lambda entry: abs(entry[0] - (now - DAY)))
        return Headcount(holders, holders - before, abs(then - (now - DAY)) > HOUR)
