"""Collects the creator fees of coins whose creator is their agent wallet. Only the operator's payer signs."""

from collections.abc import Sequence
from functools import partial
from itertools import islice

from solders.instruction import Instruction
from solders.keypair import Keypair
from solders.pubkey import Pubkey

from tailkeeper.trading.books import Books
from tailkeeper.trading.errands import Errands
from tailkeeper.trading.simulation import token_account
from tailkeeper_sdk.pump import addresses, curve, swap
from tailkeeper_sdk.pump.accounts import Curve, Pool
from tailkeeper_sdk.rpc import Account, Rpc, Sender
from tailkeeper_sdk.tokens import wsol_ata

CHECK_S = 600
WORTH_COLLECTING = 10_000_000
_COINS_A_READ = 25  # deriving the addresses of thousands at once would hold up the keeper for seconds


def _places(mint: Pubkey, creator: Pubkey) -> list[Pubkey]:
    vaults = [addresses.curve_creator_vault(creator), wsol_ata(addresses.pool_creator_vault(creator))]
    return [addresses.curve_address(mint), addresses.pool_address(mint), *vaults]


def _collection(
    mint: Pubkey, creator: Pubkey, payer: Pubkey, found: Sequence[Account | None]
) -> list[Instruction]:
    on_curve, in_pool, curve_vault, pool_vault = found
    if not (on_curve and on_curve.data) or (state := Curve.from_bytes(on_curve.data)).creator != creator:
        return []
    due = state.unswept_creator_fee + (curve_vault.lamports if curve_vault else 0)
    steps = [curve.sweep_creator_fee(mint, creator, payer)]
    if in_pool and in_pool.data:
        wrapped = token_account(pool_vault)
        due += Pool.from_bytes(in_pool.data).unswept_creator_fee + (wrapped.amount if wrapped else 0)
        steps += [swap.sweep_creator_fee(mint, creator, payer), swap.move_creator_fee(creator)]
    return [*steps, curve.collect_creator_fee(creator)] if due >= WORTH_COLLECTING else []


async def collect(books: Books, errands: Errands, rpc: Rpc, sender: Sender, payer: Keypair) -> None:
    wallets = iter(list(books.wallets.values()))
    while batch := list(islice(wallets, _COINS_A_READ)):
        coins = [(Pubkey.from_string(each.desk), Pubkey.from_string(each.address)) for each in batch]
        _, found = await rpc.accounts([place for coin in coins for place in _places(*coin)])
        for index, (mint, creator) in enumerate(coins):
            if steps := _collection(mint, creator, payer.pubkey(), found[4 * index : 4 * index + 4]):
                errands.start("collecting the fees of", mint, partial(sender.run, steps, payer))
