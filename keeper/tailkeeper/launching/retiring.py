"""A launcher's way out. It needs only a node, so it works when the operator has gone."""

from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct
from solders.keypair import Keypair
from solders.pubkey import Pubkey

from tailkeeper.launching.errors import NotNow, NotYours, Unknown
from tailkeeper_sdk.companion import fees, launch
from tailkeeper_sdk.companion.accounts import Approval, Companion
from tailkeeper_sdk.companion.addresses import approval_address, coin_addresses
from tailkeeper_sdk.rpc import Rpc, Sender
from tailkeeper_sdk.sysvars import chain_time
from tailkeeper_sdk.tokens import TokenAccount


class Ended(Struct):
    result: Literal["closed", "retired", "swept"]
    """`swept`: it was retired before, and its fees since then were paid out."""
    signature: str
    paid: str
    lamports: int
    """What the pot, the launch's accounts or the fees held."""
    burned: int = 0


async def retire(rpc: Rpc, sender: Sender, program: Pubkey, mint: Pubkey, key: Keypair) -> Ended:
    at = coin_addresses(program, mint)
    found = await rpc.accounts([at.companion, mint, at.creator, at.pot, at.pot_coin, at.pot_wsol])
    account, coin, creator, pot, pot_coin, pot_wsol = found.accounts
    if not (account and account.data):
        raise Unknown(f"{mint} has no companion under the program {program}")
    companion = Companion.from_bytes(account.data)
    if companion.retired:
        return await _sweep(rpc, sender, program, companion, key)
    if companion.launcher != key.pubkey():
        raise NotYours(f"only its launcher, {companion.launcher}, may do that")
    if not (coin and coin.data):
        signature = await sender.run([launch.close_launch(program, launcher=key.pubkey(), mint=mint)], key)
        return Ended(
            "closed", signature, str(key.pubkey()), sum(a.lamports for a in (account, creator, pot) if a)
        )
    await _check_due(rpc, program, companion)
    signature = await sender.run([launch.retire(program, companion)], key)
    burned = TokenAccount.from_bytes(pot_coin.data).amount if pot_coin and pot_coin.data else 0
    lamports = sum(each.lamports for each in (pot, pot_coin, pot_wsol) if each)
    return Ended("retired", signature, str(companion.payee), lamports, burned)


async def _check_due(rpc: Rpc, program: Pubkey, companion: Companion) -> None:
    approval = await rpc.account(approval_address(program, companion.script))
    due = companion.retirable_at(Approval.from_bytes(approval.data if approval else b""))
    if await chain_time(rpc) < due:
        day = f"{datetime.fromtimestamp(due, UTC):%Y-%m-%d %H:%M} UTC"
        raise NotNow(f"it can be retired from {day}: after 7 days revoked, or 90 days with no action")


async def _sweep(rpc: Rpc, sender: Sender, program: Pubkey, companion: Companion, key: Keypair) -> Ended:
    waiting = fees.waiting(
        companion, (await rpc.accounts(fees.fee_addresses(program, companion.mint))).accounts
    )
    if not waiting.lamports:
        raise NotNow("it is already retired, and no fees are waiting")
    sweep = fees.sweep(program, companion, payer=key.pubkey(), graduated=waiting.graduated)
    signature = await sender.run(sweep, key, units=fees.SWEEP_COMPUTE_UNITS)
    return Ended("swept", signature, str(companion.payee), waiting.lamports)
