"""Where a coin trades now, and on what terms."""

from collections.abc import Sequence
from typing import NamedTuple

from solders.pubkey import Pubkey

from tailkeeper.trading.simulation import Seen, see, token_account
from tailkeeper_sdk.errors import BadData
from tailkeeper_sdk.pump import addresses
from tailkeeper_sdk.pump.accounts import Curve, FeeConfig, Global, GlobalConfig, Pool, trade_fees
from tailkeeper_sdk.pump.maths import Fees, Reserves
from tailkeeper_sdk.rpc import Account, Rpc
from tailkeeper_sdk.tokens import TOKEN_PROGRAMS, Mint, TokenAccount, ata, wsol_ata


class Venue(NamedTuple):
    settings: Global | GlobalConfig
    """The curve program's, or PumpSwap's."""
    program: Pubkey
    reserves: Reserves
    fees: Fees
    ordinary: bool
    """A plain curve in SOL, whose tokens nobody can freeze or mint: the only kind that is bought."""
    held: int
    """All that the wallet's token account holds."""
    seen: Seen


async def read_venue(
    rpc: Rpc, mint: Pubkey, wallet: Pubkey, min_slot: int, also: Sequence[Pubkey] = ()
) -> Venue | None:
    """None between the end of its curve and the opening of its pool. `also` is read along, into `seen`."""
    wanted = [mint, addresses.curve_address(mint), addresses.GLOBAL, addresses.CURVE_FEE_CONFIG]
    wanted += [ata(wallet, mint, program) for program in TOKEN_PROGRAMS]
    seen = await see(rpc, list(dict.fromkeys([*wanted, *also])), min_slot)
    minted, on_curve, settings, schedule, *own = (seen.accounts[address] for address in wanted)
    program = Pubkey.from_string(_found(minted).owner)
    if program not in TOKEN_PROGRAMS:
        raise BadData("no token program owns the mint")
    token, curve = Mint.from_bytes(_found(minted).data), Curve.from_bytes(_found(on_curve).data)
    holding = token_account(own[TOKEN_PROGRAMS.index(program)])
    held = holding.amount if holding else 0
    if curve.complete:
        return await _read_pool(rpc, mint, program, token.supply, held, seen)
    config = Global.from_bytes(_found(settings).data)
    fees = trade_fees(
        config, FeeConfig.from_bytes(_found(schedule).data), curve, curve.reserves, token.supply
    )
    odd = curve.mayhem or curve.cashback or token.freeze_authority or token.mint_authority
    return Venue(config, program, curve.reserves, fees, curve.quoted_in_sol and not odd, held, seen)


async def _read_pool(
    rpc: Rpc, mint: Pubkey, program: Pubkey, supply: int, held: int, seen: Seen
) -> Venue | None:
    address = addresses.pool_address(mint)
    wanted = [address, addresses.GLOBAL_CONFIG, addresses.POOL_FEE_CONFIG]
    wanted += [wsol_ata(address), ata(address, mint, program)]
    _, (in_pool, settings, schedule, *vaults) = await rpc.accounts(wanted, min_slot=seen.slot)
    if not (in_pool and in_pool.data):
        return None
    pool, config = Pool.from_bytes(in_pool.data), GlobalConfig.from_bytes(_found(settings).data)
    sol, tokens = (TokenAccount.from_bytes(_found(vault).data).amount for vault in vaults)
    reserves = pool.reserves(sol_in_vault=sol, tokens_in_vault=tokens)
    fees = trade_fees(config, FeeConfig.from_bytes(_found(schedule).data), pool, reserves, supply)
    return Venue(config, program, reserves, fees, False, held, seen)


def _found(account: Account | None) -> Account:
    if account is None:
        raise BadData("an account that the trade needs does not exist")
    return account
