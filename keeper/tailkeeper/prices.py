"""Samples the prices of coins with a desk only, for their charts: one RPC call for 100, on the curve."""

from collections.abc import Iterator
from itertools import islice

from solders.pubkey import Pubkey

from tailkeeper.store import prices
from tailkeeper.store.database import Database
from tailkeeper_sdk.decisions.measures import price_of
from tailkeeper_sdk.pump.accounts import Curve, Pool
from tailkeeper_sdk.pump.addresses import curve_address, pool_address
from tailkeeper_sdk.rpc import Rpc
from tailkeeper_sdk.rpc.gathering import MAX_ACCOUNTS
from tailkeeper_sdk.tokens import TokenAccount

SAMPLE_S = 60


async def sample(database: Database, rpc: Rpc, now: float) -> None:
    before = await database.read(prices.latest)
    found = await read_prices(rpc, [Pubkey.from_string(mint) for mint in before])
    if moved := {str(mint): price for mint, price in found.items() if price != before[str(mint)]}:
        await database.write(prices.add, moved, now)


async def read_prices(rpc: Rpc, mints: list[Pubkey]) -> dict[Pubkey, int]:
    """Lamports for a million tokens. A coin that is migrating, or is not quoted in SOL, has none."""
    found, graduated = {}, []
    for mint, data in zip(mints, await _data(rpc, map(curve_address, mints)), strict=True):
        if data and (curve := Curve.from_bytes(data)).quoted_in_sol:
            if curve.complete:
                graduated.append(mint)
            else:
                found[mint] = price_of(curve.virtual_sol, curve.virtual_tokens)
    # A pool and its two vaults must be read in one call.
    for start in range(0, len(graduated), MAX_ACCOUNTS // 3):
        found |= await _pool_prices(rpc, graduated[start : start + MAX_ACCOUNTS // 3])
    return found


async def _pool_prices(rpc: Rpc, mints: list[Pubkey]) -> dict[Pubkey, int]:
    pools = [Pool.from_bytes(data) for data in await _data(rpc, map(pool_address, mints)) if data]
    data = await _data(rpc, (at for p in pools for at in (pool_address(p.mint), p.sol_vault, p.token_vault)))
    found = {}
    for account, *vaults in zip(data[::3], data[1::3], data[2::3], strict=True):
        pool, (sol, tokens) = Pool.from_bytes(account), (TokenAccount.from_bytes(v).amount for v in vaults)
        if tokens:
            found[pool.mint] = price_of(pool.reserves(sol_in_vault=sol, tokens_in_vault=tokens).sol, tokens)
    return found


async def _data(rpc: Rpc, addresses: Iterator[Pubkey]) -> list[bytes]:
    """Addresses are derived one call's worth at a time, since thousands at once would hold up the keeper."""
    found = []
    while batch := list(islice(addresses, MAX_ACCOUNTS)):
        found += [account.data if account else b"" for account in (await rpc.accounts(batch)).accounts]
    return found
