"""Creator fees, from pump.fun to the pot and the payee; and bills, to the builder and the operator."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from solders.instruction import Instruction
from solders.pubkey import Pubkey
from solders.system_program import ID as SYSTEM_PROGRAM

from tailkeeper_sdk.anchor import Record
from tailkeeper_sdk.companion.accounts import Approval, Companion
from tailkeeper_sdk.companion.addresses import (
    approval_address,
    coin_addresses,
    config_address,
    treasury_address,
)
from tailkeeper_sdk.pump import curve, swap
from tailkeeper_sdk.pump.accounts import Curve, Pool
from tailkeeper_sdk.pump.addresses import curve_address, curve_creator_vault, pool_address, pool_creator_vault
from tailkeeper_sdk.tokens import TOKEN_PROGRAM, WSOL, TokenAccount, create_ata, readonly, writable, wsol_ata

SWEEP_COMPUTE_UNITS = 300_000

_SPLIT = Record("global:split")
_SETTLE = Record("global:settle")


class Account(Protocol):
    @property
    def lamports(self) -> int: ...
    @property
    def data(self) -> bytes: ...


class Waiting(NamedTuple):
    lamports: int  # what `sweep` would now share between the pot and the payee
    graduated: bool
    rent: int  # what its payer would put into the vaults that pump.fun lacks


def fee_addresses(program: Pubkey, mint: Pubkey) -> list[Pubkey]:
    """Everywhere that a coin's creator fees can wait. Read them in one call, for `waiting`."""
    creator = coin_addresses(program, mint).creator
    vaults = [curve_creator_vault(creator), wsol_ata(pool_creator_vault(creator))]
    return [curve_address(mint), pool_address(mint), *vaults, creator, wsol_ata(creator)]


def waiting(companion: Companion, accounts: Sequence[Account | None]) -> Waiting:
    """`accounts` are those at `fee_addresses`."""
    on_curve, in_pool, curve_vault, pool_vault, creator, creator_wsol = accounts

    def above(account: Account | None, kept: int) -> int:
        return max(0, account.lamports - kept) if account else 0

    # An address that a stranger has only funded has no data.
    total = Curve.from_bytes(on_curve.data).unswept_creator_fee if on_curve and on_curve.data else 0
    total += above(curve_vault, companion.pot_rent) + above(
        creator, companion.pot_rent + companion.payee_owed
    )
    total += creator_wsol.lamports if creator_wsol and creator_wsol.data else 0
    rent = max(0, companion.pot_rent - above(curve_vault, 0))
    if not (in_pool and in_pool.data):
        return Waiting(total, graduated=False, rent=rent)
    total += Pool.from_bytes(in_pool.data).unswept_creator_fee
    total += TokenAccount.from_bytes(pool_vault.data).amount if pool_vault and pool_vault.data else 0
    rent += max(0, companion.wsol_rent - above(pool_vault, 0))
    return Waiting(total, graduated=True, rent=rent)


def sweep(program: Pubkey, companion: Companion, *, payer: Pubkey, graduated: bool) -> list[Instruction]:
    """One transaction, which anyone may send. The first payer pays the rent of pump.fun's vaults."""
    mint = companion.mint
    creator = coin_addresses(program, mint).creator
    from_pool = [
        create_ata(payer, pool_creator_vault(creator), WSOL, TOKEN_PROGRAM),  # a sweep of nothing makes none
        swap.sweep_creator_fee(mint, creator, payer),
        swap.move_creator_fee(creator),
    ]
    return [
        curve.sweep_creator_fee(mint, creator, payer),
        *(from_pool if graduated else ()),
        curve.collect_creator_fee(creator),
        split(program, companion),
    ]


def split(program: Pubkey, companion: Companion) -> Instruction:
    """Shares what has reached the creator's address. Nobody signs."""
    coin = coin_addresses(program, companion.mint)
    accounts = [
        *map(writable, (coin.companion, coin.creator, wsol_ata(coin.creator), coin.pot, companion.payee)),
        *map(readonly, (SYSTEM_PROGRAM, TOKEN_PROGRAM)),
    ]
    return Instruction(program, _SPLIT.pack(), accounts)


def settle(program: Pubkey, *, mint: Pubkey, approval: Approval, payout: Pubkey | None) -> Instruction:
    """Pays that coin's `builder_owed`, and the config's `payout` wallet if it is given. Nobody signs."""
    accounts = [
        readonly(config_address(program)),
        writable(treasury_address(program)),
        readonly(approval_address(program, approval.script)),
        *map(writable, (coin_addresses(program, mint).companion, approval.terms.builder)),
        writable(payout) if payout else readonly(program),  # Anchor's mark for an absent account
    ]
    return Instruction(program, _SETTLE.pack(), accounts)
